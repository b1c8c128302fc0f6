"""What released folders hold.

`ALWAYS_IN_KEYS` has the settings that they hold even at their defaults, by the class that defines them. Any other
setting joins a key only when it is not at its default, so that adding one leaves finished folders finished. Never add a
name to it.
"""

import re

#: Entries that keys have gained since a release. A ledger that lacks one is compared without it, so that it stays
#: finished.
LATER_IN_KEYS = (
    "language_codes",
    "weighs_min_chars",
    "declines_merge",
    "earlier_tokens",
    "held_out_files",
    "signs_ngram",
    "earlier_takedowns",
    "inherited_mask",
    "inherited_url_blocklist",
)
#: Stages of which an unchanged config now asks for further jobs. A folder that was finished without them stays so.
LATER_STAGES = ("merge", "nanogpt_meta", "link_bert", "bert_card")
#: Stages whose jobs need other jobs than in a release. An outdated ledger is compared by the needs that both have.
REWIRED_STAGES = ("data_args", "count_bert", "bert")

#: What released reports warn of, and no longer holds. A report that has it stays finished.
SETTLED_WARNING = re.compile(r"\.(mask|url_blocklist)` replaces the top-level list")

ALWAYS_IN_KEYS = {
    "GutenbergQuery": ("language ids count bulk"),
    "HubDataset": ("dataset revision files"),
    "DownloadSettings": (
        "urls url_list wiki date dump_layout gutenberg hub mirror storage_options min_success network"
    ),
    "ReadSettings": (
        "format text_field keep_fields exclude encoding delimiter columns quoted max_bad_share keep_damaged "
        "max_record_mb max_nesting max_expansion"
    ),
    "WikiSettings": ("extractor keep_titles keep_headings keep_lists chinese_variant template_files"),
    "CleanOverrides": (
        "preset repair min_chars max_chars min_words min_tokens language_filter gopher_quality gopher_repetition c4 "
        "fineweb url_blocklist url_field mask filters max_filtered"
    ),
    "RuleSet": ("enabled"),
    "GopherQuality": (
        "min_words max_words min_word_length max_word_length max_symbols max_bullet_lines max_ellipsis_lines "
        "min_letter_words min_stop_words"
    ),
    "GopherRepetition": ("max_repeated_lines max_repeated_line_chars max_top_ngram_chars max_repeated_ngram_chars"),
    "C4": ("end_punctuation min_line_words min_sentences"),
    "FineWeb": ("min_punctuated_lines max_short_lines max_repeated_line_chars max_lines_per_word"),
    "MixSettings": ("epochs weight"),
    "Shards": ("count valid test shuffle"),
    "Mix": ("budget_mb"),
    "SampleSettings": ("sample_mb sample_shares"),
    "TrainSettings": ("vocab_size split_digits character_coverage"),
    "TextSettings": ("lowercase strip_accents split_cjk language"),
    "TokenSettings": ("eod_token special_tokens unused_tokens pad_to_multiple encoder"),
    "LoadSettings": ("load revision convert"),
    "Megatron": ("merge split_sentences append_eod prepend_bos dtype"),
    "Text": ("names dataset joined"),
    "Bert": (
        "max_seq_length max_predictions_per_seq masked_lm_prob short_seq_prob dupe_factor do_whole_word_mask "
        "random_seed container examples equal_shards dataset"
    ),
    "Electra": ("max_seq_length blanks_separate_docs"),
    "Llmc": ("dataset"),
    "WikiextractorLayout": ("records file_mb"),
}
