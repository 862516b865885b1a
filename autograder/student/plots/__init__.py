"""The lessons' figures, one module a lesson.

Every public function draws and returns nothing, and changes none of its arguments: the grader
relies on that when it leaves figures undrawn.
"""
