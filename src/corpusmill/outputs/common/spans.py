"""Where BERT's and ELECTRA's examples begin and end.

Both follow their reference scripts, but for one thing: text that does not fit an example starts the next one, where
the scripts throw it away. Every token therefore reaches an example, and true pairs meet without a gap.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from random import Random

from corpusmill.outputs.common.vocabulary import Vocabulary
from corpusmill.outputs.common.windows import Window

#: The first segment's start and end in the window's ids, the second's (equal if there is none), and 1 if it is random.
Span = tuple[int, int, int, int, int]
#: Where each sentence of one document starts, and where the last one ends.
Bounds = Sequence[int]

_ELECTRA_SHORT_PROBABILITY = 0.05
_ELECTRA_SINGLE_PROBABILITY = 0.1


class Cutter:
    def __init__(self, window: Window, vocabulary: Vocabulary, length: int, random: Random) -> None:
        # Memory views hand Python its own integers, several times as fast as arrays do.
        self.ids, self.all_bounds, self.documents = window.ids.data, window.bounds.data, window.documents.data
        self.identities, self.continues = window.identities.data, vocabulary.continues.data
        self.own, self.length = window.own, length
        self.has_other_documents = bool((window.identities != window.identities[0]).any())
        # Python promises that `random()` alone gives the same draws in every version.
        self.draw = random.random

    def bounds_of(self, document: int) -> Bounds:
        return self.all_bounds[self.documents[document] : self.documents[document + 1] + 1]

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

    def fill(self, bounds: Bounds, start: int, target: int, limit: int) -> int:
        """The first end of a sentence after `start` that reaches `target`, cut back to whole words past `limit`."""
        stop = bounds[bisect_left(bounds, target if target > start else start + 1, 0, len(bounds) - 1)]
        return stop if stop <= limit else self.word_start(start, limit)

    def bert_pairs(self, short_probability: float) -> Iterator[Span]:
        """One pass over the window.

        Half of the pairs are random, and all those of one-sentence documents. A window of one document has none.
        """
        room = self.length - 3
        for document in range(self.own):
            bounds = self.bounds_of(document)
            start, end = bounds[0], bounds[-1]
            while start < end:
                target = start + (self.between(2, room) if self.draw() < short_probability else room)
                split = self._bert_split(bounds, start, target)
                is_only_sentence = split == end and start == bounds[0]
                if self.has_other_documents and (self.draw() < 0.5 or is_only_sentence):
                    yield start, split, *self._elsewhere(document, target - split, start + room - split), 1
                    start = split
                elif is_only_sentence:
                    middle = self.next_word((start + end + 1) // 2, end)
                    yield start, middle, middle, end, 0
                    start = end
                elif split < end:
                    stop = self.fill(bounds, split, target, start + room)
                    yield start, split, split, stop, 0
                    start = stop
                else:
                    # The reference makes a document's last sentence a random pair, which skews short documents.
                    yield self._lead_in(bounds, start, end - room), start, start, end, 0
                    start = end

    def _bert_split(self, bounds: Bounds, start: int, target: int) -> int:
        """The end of segment A: one of the gathered sentences' ends, leaving B an eighth of the room."""
        latest = start + (self.length - 3) * 7 // 8
        first = bisect_right(bounds, start)
        if bounds[first] > latest:
            return self.word_start(start, self.next_word(self.between(start + 1, latest), latest))
        last = bisect_left(bounds, target if target <= latest else latest + 1, first, len(bounds) - 1) - 1
        return bounds[self.between(first, last) if last > first else first]

    def _lead_in(self, bounds: Bounds, place: int, earliest: int) -> int:
        """The start of the sentence before `place`, or of as many of its words as lie after `earliest`."""
        return self.next_word(max(bounds[bisect_left(bounds, place) - 1], earliest), place - 1)

    def _elsewhere(self, document: int, wanted: int, room: int) -> tuple[int, int]:
        other = document
        while self.identities[other] == self.identities[document]:
            other = int(self.draw() * len(self.identities))
        bounds = self.bounds_of(other)
        start = bounds[self.between(0, len(bounds) - 2)]
        return start, self.fill(bounds, start, start + wanted, start + room)

    def electra_examples(self) -> Iterator[Span]:
        for document in range(self.own):
            bounds = self.bounds_of(document)
            start, end = bounds[0], bounds[-1]
            while start < end:
                target = self.between(5, self.length) if self.draw() < _ELECTRA_SHORT_PROBABILITY else self.length
                split = stop = self.fill(bounds, start, start + target, start + self.length - 2)
                if self.draw() >= _ELECTRA_SINGLE_PROBABILITY:
                    first_end = self._electra_split(bounds, start, start + (target - 3) // 2)
                    if first_end < min(stop, start + self.length - 3):
                        split, stop = first_end, self.fill(bounds, first_end, start + target, start + self.length - 3)
                yield start, split, split, stop, 0
                start = stop

    def _electra_split(self, bounds: Bounds, start: int, goal: int) -> int:
        """The end of segment A: after the sentences under the goal, or one, and half the time after the next."""
        crossing = bisect_left(bounds, goal, 0, len(bounds) - 1)
        if goal > bounds[-1] or bounds[crossing - 1] <= start or self.draw() < 0.5:
            return bounds[crossing]
        return bounds[crossing - 1]

    def packed_text(self, separator: int) -> Iterator[Span]:
        """Full examples from a window that is one document, with `separator` where its real documents meet."""
        start, end = 0, len(self.ids)
        while start < end:
            stop = end if end - start <= self.length - 2 else self.word_start(start, start + self.length - 2)
            # The example's own `[SEP]` stands for a separator at either side of the cut.
            stop -= self.ids[stop - 1] == separator
            yield start, stop, stop, stop, 0
            start = stop + (stop < end and self.ids[stop] == separator)
