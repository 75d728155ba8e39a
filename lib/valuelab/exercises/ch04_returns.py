"""Mistakes in an episode's returns, which the answers to 4.4 and 6.2 work out in the same words."""

from valuelab.exercises.exercise import Mistake

TWO_PASSES = "Make two passes: one to work out every G_t, and one to update the weights."
TOO_EARLY = "You discount the first reward as well. R_{t+1} counts in full, and only what follows is multiplied by γ."
UNDISCOUNTED = "You add the rewards without discounting. Our problem has γ = 1, but others do not."
BACKWARDS = "Your return discounts the first reward most. `G = reward + gamma * G` works only from the last reward to the first."

_RETURN, _TARGETS = "rewards[t] + gamma * G", "returns, strict"
RETURN_MISTAKES = (
    Mistake(
        "the reward for the return",
        "Your target is the next reward alone, so no state would learn of what comes later. What else does G_t add up?",
        _RETURN,
        "rewards[t]",
    ),
    Mistake(
        "sums the past",
        "Your target adds up the rewards before a step. A value is about what comes after: start from the end.",
        "reversed(range(len(rewards)))",
        "range(len(rewards))",
    ),
    Mistake(
        "the returns are in reverse order",
        "Your returns are right, but the first state gets the last one. If you append them going backwards, turn the list round.",
        _TARGETS,
        "returns[::-1], strict",
    ),
    Mistake("no discount", UNDISCOUNTED, _RETURN, "rewards[t] + G"),
    Mistake("the discount starts too early", TOO_EARLY, _RETURN, "gamma * (rewards[t] + G)"),
    Mistake(
        "the return is discounted backwards", BACKWARDS, _RETURN, "np.polyval(rewards[t:], gamma)"
    ),
    Mistake(
        "discounts from the episode's start",
        "You weight the reward of step k by γ^k. In G_t the exponent counts from t, so it is k − t.",
        _RETURN,
        "gamma**t * rewards[t] + G",
    ),
    Mistake(
        "the returns start a step late",
        "Each return leaves out its own step's reward. `rewards[t]` is already R_{t+1}, the reward that follows `xs[t]`.",
        "G = returns[t] = ",
        "returns[t], G = G, ",
    ),
    Mistake(
        "one return for all steps",
        "Every step gets the whole episode's return. G_t covers only the rewards from step t on.",
        "(G - w",
        "(returns[0] - w",
    ),
)
