"""Notes in prose, and finding the beliefs that bear on a question.

`search.py` gathers candidates by words, meaning, date and neighbourhood. `ranking.py` adds up one
score for each, which did better than fusing their ranks. `answer.py` marks challenges and
citations, and `prompt.py` fits the text to its budget.
"""
