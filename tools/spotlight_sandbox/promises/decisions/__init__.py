"""Each decision that the rules fix, checked against what the story itself did.

These checks read the story's log, Stripe's objects, and what the system has told the world:
events, mails, notices, cases and the answers of its routes. They need a story, so only the
explorer runs them.
"""
