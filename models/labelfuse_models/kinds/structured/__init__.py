"""What spans, boxes and transcripts share: an answer is made of parts, and each may be wrong.

A kind lays a task's answers side by side as a `ballot` of candidates. `habits` says how each
annotator misses, alters and invents parts, `rivals` turns that into probabilities, and
`calibration` fits those to gold.
"""
