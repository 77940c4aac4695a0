"""Run users' schemas on users' text in a child process, which can be ended at any moment.

No list of slow inputs is complete, and neither a thread nor native code can be interrupted.
"""
