"""The canonical data set, in the layouts that large policies are fine-tuned on."""
