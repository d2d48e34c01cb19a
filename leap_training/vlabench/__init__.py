"""VLABench's evaluation of vision-language models, on which LEAP reports its results."""
