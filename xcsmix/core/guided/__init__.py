"""What the defaults add to the rules themselves, which rests on a window of stored rows.

`replay` fits a newborn to the window, `breeding` cuts and judges rules by it, `weighing` tunes the
mixer, `wide` lets rules choose among many features, and `memory` looks after regions that the
inputs have left. `parts` links them, and `learning` has the calls that the step makes.
"""
