"""One module a lesson: references, cases, mistakes and other right answers. Never for students."""
