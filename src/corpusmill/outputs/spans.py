"""Where BERT's and ELECTRA's examples begin and end.

Both follow their reference scripts, but for one thing: text that does not fit an example starts the next one, where
the scripts throw it away. Every token therefore reaches an example, and true pairs meet without a gap.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from random import Random

from corpusmill.outputs.vocabulary import Vocabulary
from corpusmill.outputs.windows import Window

#: The first segment's start and end in the window's ids, the second's (equal if there is none), and 1 if it is random.
Span = tuple[int, int, int, int, int]

_ELECTRA_SHORT_PROBABILITY = 0.05
_ELECTRA_SINGLE_PROBABILITY = 0.1


class Cutter:
    def __init__(self, window: Window, vocabulary: Vocabulary, length: int, random: Random) -> None:
        # Memory views hand Python its own integers, several times as fast as arrays do.
        self.ids, self.bounds, self.documents = window.ids.data, window.bounds.data, window.documents.data
        self.identities, self.continues = window.identities.data, vocabulary.continues.data
        self.own, self.length = window.own, length
        # Python promises that `random()` alone gives the same draws in every version.
        self.draw = random.random

    def extent(self, document: int) -> tuple[int, int]:
        return self.bounds[self.documents[document]], self.bounds[self.documents[document + 1]]

    def between(self, low: int, high: int) -> int:
        return low + int(self.draw() * (high - low + 1))

    def word_start(self, start: int, place: int) -> int:
        """The last start of a word after `start` and up to `place`; `place` itself inside an endless word."""
        cut = place
        while cut > start and self.continues[self.ids[cut]]:
            cut -= 1
        return cut if cut > start else place

    def next_word(self, place: int, limit: int) -> int:
        """The first start of a word from `place` on, or `limit`."""
        while place < limit and self.continues[self.ids[place]]:
            place += 1
        return place

    def fill(self, start: int, target: int, limit: int, end: int) -> int:
        """The first end of a sentence after `start` that reaches `target`, cut back to whole words past `limit`."""
        stop = self.bounds[bisect_left(self.bounds, min(max(target, start + 1), end))]
        return stop if stop <= limit else self.word_start(start, limit)

    def bert_pairs(self, short_probability: float) -> Iterator[Span]:
        """One pass over the window. Half of the pairs are random, and all those of one-sentence documents."""
        room = self.length - 3
        for document in range(self.own):
            begin, end = self.extent(document)
            start = begin
            while start < end:
                target = start + (self.between(2, room) if self.draw() < short_probability else room)
                split = self._bert_split(start, target, end)
                if self.draw() < 0.5 or (start, split) == (begin, end):
                    yield start, split, *self._elsewhere(document, target - split, start + room - split), 1
                    start = split
                elif split < end:
                    stop = self.fill(split, target, start + room, end)
                    yield start, split, split, stop, 0
                    start = stop
                else:
                    # The reference makes a document's last sentence a random pair, which skews short documents.
                    yield self._lead_in(start, end - room), start, start, end, 0
                    start = end

    def _bert_split(self, start: int, target: int, end: int) -> int:
        """The end of segment A: one of the gathered sentences' ends, leaving B an eighth of the room."""
        latest = start + (self.length - 3) * 7 // 8
        first = bisect_right(self.bounds, start)
        if self.bounds[first] > latest:
            return self.word_start(start, self.next_word(self.between(start + 1, latest), latest))
        last = bisect_left(self.bounds, min(target, latest + 1, end), first) - 1
        return self.bounds[self.between(first, last) if last > first else first]

    def _lead_in(self, place: int, earliest: int) -> int:
        """The start of the sentence before `place`, or of as many of its words as lie after `earliest`."""
        return self.next_word(max(self.bounds[bisect_left(self.bounds, place) - 1], earliest), place - 1)

    def _elsewhere(self, document: int, wanted: int, room: int) -> tuple[int, int]:
        other = document
        while self.identities[other] == self.identities[document]:
            other = int(self.draw() * len(self.identities))
        first, last = self.documents[other], self.documents[other + 1]
        start = self.bounds[self.between(first, last - 1)]
        return start, self.fill(start, start + wanted, start + room, self.bounds[last])

    def electra_examples(self) -> Iterator[Span]:
        for document in range(self.own):
            start, end = self.extent(document)
            while start < end:
                target = self.between(5, self.length) if self.draw() < _ELECTRA_SHORT_PROBABILITY else self.length
                split = stop = self.fill(start, start + target, start + self.length - 2, end)
                if self.draw() >= _ELECTRA_SINGLE_PROBABILITY:
                    first_end = self._electra_split(start, start + (target - 3) // 2, end)
                    if first_end < min(stop, start + self.length - 3):
                        split, stop = first_end, self.fill(first_end, start + target, start + self.length - 3, end)
                yield start, split, split, stop, 0
                start = stop

    def _electra_split(self, start: int, goal: int, end: int) -> int:
        """Segment A has one sentence or all that stay under the goal, and half the time the one that crosses it."""
        crossing = bisect_left(self.bounds, min(goal, end))
        if goal > end or self.bounds[crossing - 1] <= start or self.draw() < 0.5:
            return self.bounds[crossing]
        return self.bounds[crossing - 1]

    def packed_text(self, separator: int) -> Iterator[Span]:
        """Full examples from a window that is one document, with `separator` where its real documents meet."""
        start, end = self.extent(0)
        while start < end:
            stop = end if end - start <= self.length - 2 else self.word_start(start, start + self.length - 2)
            # The example's own `[SEP]` stands for a separator at either side of the cut.
            stop -= self.ids[stop - 1] == separator
            yield start, stop, stop, stop, 0
            start = stop + (stop < end and self.ids[stop] == separator)
