"""What BERT's and ELECTRA's examples need to know of a WordPiece vocabulary."""

import numpy as np

from corpusmill.errors import UserError
from corpusmill.outputs.settings import BERT_TOKENS, UINT16_IDS
from corpusmill.tokenizer.encoder import Encoder

_SPECIALS = ("[PAD]", "[UNK]", *BERT_TOKENS)


class Vocabulary:
    def __init__(self, encoder: Encoder) -> None:
        ids = encoder.vocab()
        if missing := [token for token in BERT_TOKENS if token not in ids]:
            raise UserError(
                f"BERT and ELECTRA need {', '.join(missing)} in the vocabulary. "
                "Add them to `tokenizer.special_tokens`, or load a BERT vocabulary."
            )
        self.size = encoder.vocab_size
        self.cls, self.sep, self.mask = ids["[CLS]"], ids["[SEP]"], ids["[MASK]"]
        self.dtype = np.dtype("<u2" if self.size <= UINT16_IDS else "<u4")
        #: By id: whether the piece continues a word.
        self.continues = np.zeros(self.size, np.bool_)
        self.continues[[number for token, number in ids.items() if token.startswith("##")]] = True
        #: The ids that may stand in for a masked token.
        self.replacements = np.array(sorted(number for token, number in ids.items() if token not in _SPECIALS))
