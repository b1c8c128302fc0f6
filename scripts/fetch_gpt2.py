"""Fetch GPT-2's tokenizer, with which `clean` counts tokens for `min_tokens`."""

import shutil

import huggingface_hub

from corpusmill.base.clients import share_bundle
from corpusmill.clean.stages import GPT2
from corpusmill.engine.running import RunningJob
from corpusmill.errors import UserError


def main(job: RunningJob) -> None:
    share_bundle()
    try:
        cached = huggingface_hub.hf_hub_download(GPT2, "tokenizer.json")
    except Exception as error:
        raise UserError(
            f"`clean.min_tokens`, which the megatron preset sets, needs tokenizer.json of {GPT2} from the Hugging Face "
            f"Hub: {error}\nRun once with network access, point HF_HOME at a cache that holds the file, or set "
            "`clean: {min_tokens: 0}`."
        ) from error
    shutil.copyfile(cached, job.output())
    print(f"fetched the tokenizer of {GPT2}")
