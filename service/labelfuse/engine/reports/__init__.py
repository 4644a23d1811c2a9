"""Reports on a project and its annotators, with accuracy, confusions and flags."""
