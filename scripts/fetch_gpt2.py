"""Fetch GPT-2's tokenizer, with which `clean` counts tokens for `min_tokens`."""

import shutil

import huggingface_hub

from corpusmill.base.certificates import share_bundle
from corpusmill.base.errors import UserError
from corpusmill.jobs.job import Job
from corpusmill.jobs.script import run
from corpusmill.stages.clean import GPT2, FetchGpt2Stage


def main(job: Job) -> None:
    share_bundle()
    try:
        cached = huggingface_hub.hf_hub_download(GPT2, "tokenizer.json")
    except Exception as error:
        raise UserError(
            f"`clean.min_tokens`, which the megatron preset sets, needs tokenizer.json of {GPT2} from the Hugging Face "
            f"Hub: {error}\nRun once with network access, point HF_HOME at a cache that holds the file, or set "
            "`clean: {min_tokens: 0}`."
        ) from error
    shutil.copyfile(cached, job.output(job.paths.gpt2))
    print(f"fetched the tokenizer of {GPT2}")


if __name__ == "__main__":
    run(FetchGpt2Stage(), main)
