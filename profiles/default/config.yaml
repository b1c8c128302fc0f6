# Snakemake finds this profile by itself, and its keys override those of --profile.
# So cores, executors and resources do not belong here.
keep-going: true
rerun-incomplete: true
retries: 2 # Each retry doubles the job's memory and time.
scheduler: greedy # The default solves an integer program at every turn.
logger: corpusmill # A line for each rule. With --printshellcmds, Snakemake gives its account of every job.
