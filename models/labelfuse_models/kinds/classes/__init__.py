"""One class out of several: `auto`, SuperLA, Dawid-Skene and the votes."""
