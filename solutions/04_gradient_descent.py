# %% [markdown]
# # 04 · Gradient descent: how do weights learn from a stream?
#
# The random walk of [notebook 01](01_scaling.ipynb) wanders along a row of states until it falls off one end. Label
# each state that it visited with the outcome, **−1** or **+1**. No state is really worth either, so every label is
# wrong. Can a learner that sees each label once, and then forgets it, still find the best weights?
#
# By the end you will be able to derive the update behind the rest of this course, calculate where it will
# go and how fast *before running it*, and watch your own learner follow that forecast.
#
# *About 90 minutes. Stuck on an exercise? Run `vl.hint("4.1")`, up to three times.*

# %% tags=["setup"]
import numpy as np
import valuelab as vl
from valuelab import plots
from valuelab.plots import descent as pictures
from valuelab.plots.bowl import bowl

seed = vl.course_seed()

# %%
walk, rng = vl.RandomWalk(states=1000, jump=100), np.random.default_rng(seed)
states, v, mu = walk.observations, vl.exact.values(walk), vl.exact.on_policy_distribution(walk)
stream = vl.collect(walk, episodes=4000, seed=seed)
ends = np.flatnonzero(stream.terminated)  # the last step of each episode
seen = stream.states.astype(int)
outcomes = np.repeat(stream.rewards[ends], np.diff(ends, prepend=-1))

fig = pictures.labels(walk, seen[:2000], outcomes[:2000])
vl.show(fig, alt="A walk of 1,000 states. All labels are −1 or +1; the true values lie between.")

# %% [markdown] tags=["for-4.2"]
# ## 1 · Which way is down?
#
# With fewer weights than states, we cannot get every value right. A *loss*, or *objective function*, says which
# errors matter, and ours is still the value error:
#
# $$\mathrm{VE}(w) = \sum_s \mu(s)\,\big[v_\pi(s) - \hat v(s,w)\big]^2 \tag{4.1}$$
#
# Here $v_\pi$ is the true value under the policy $\pi$, $\hat v$ is our estimate, and $\mu(s)$ is the share of time
# that the policy spends in $s$. You will often see (4.1) written as $\mathbb E_\pi[(v_\pi - \hat v)^2]$, where
# $\mathbb E_\pi$ means that the state is drawn from $\mu$.

# %% [markdown]
# [Notebook 02](02_tabular_vs_parametric.ipynb) found the least VE in one calculation, from all the true values. An agent
# has none of them. We will get there in three moves: walk downhill on VE; replace the sum by one sampled state; replace
# the true value by a guess.
#
# Start with two weights, so that we can draw everything. Scale the state to $\tilde s$, between 0 and 1, and take the
# features $x(s) = (1, \tilde s)$. Then $\hat v = w \cdot x = w_1 + w_2\,\tilde s$ is a straight line, and VE is a
# landscape over the plane of $w_1$ and $w_2$.

# %% [markdown] tags=["for-4.1"]
# ### The gradient
#
# The **gradient** $\nabla f(w)$ lists the slope of a function $f$ along each weight:
# $(\partial f/\partial w_1, \dots, \partial f/\partial w_d)$. A small move of $w$ changes $f$ by about the dot
# product of that move with $\nabla f$. So among moves of one length, the one along $-\nabla f$ lowers $f$ most.
#
# You can measure a slope without any calculus. Nudge one weight by $\Delta$ each way, and divide the rise by the run:
#
# $$\frac{\partial f}{\partial w_i} \approx \frac{f(w + \Delta\,e_i) - f(w - \Delta\,e_i)}{2\Delta} \tag{4.2}$$
#
# Here $e_i$ has a 1 in place $i$, and zeros elsewhere.

# %% [markdown]
# ### Exercise 4.1 · A numeric gradient · 7 min
#
# Apply (4.2) to each weight. `w` is an array of floats, `f` takes such an array and returns a number, and
# `nudge` is $\Delta$.
#
# By hand first: for $f(w) = w_1^3 + w_1 w_2$ at $w = (1, 2)$, with $\Delta = 0.5$, the first slope is
# $(6.375 - 1.125)/1 = 5.25$ and the second is $1$. Calculus gives $(5, 1)$.
#
# Two calls of `f` for every weight are too slow for learning, but this is how you test a gradient that you derived.


# %%
def numeric_gradient(f, w, nudge):
    """Return an array of slopes, one for each weight. Leave the array `w` itself as it was."""
    ### BEGIN SOLUTION
    moves = nudge * np.eye(len(w))
    return np.array([(f(w + move) - f(w - move)) / (2 * nudge) for move in moves])
    ### END SOLUTION


# %%
vl.check("4.1", numeric_gradient)

# %% [markdown]
# **Predict.** Does $-\nabla\mathrm{VE}$ point at the lowest point? And is a smaller nudge always more accurate?

# %%
slopes, whose = vl.yours("4.1", numeric_gradient)
line = vl.Polynomial(walk, order=1)  # x(s) = (1, scaled state)

fig, (left, right) = vl.figure(1, 2, size=(10, 3.8), width_ratios=[1, 1.2])
bowl(left, walk, line)
for w in np.array([[w1, w2] for w1 in (-1.8, -0.9, 0, 0.9) for w2 in (0, 1, 2.2)]):
    down = -np.array(slopes(lambda w: vl.exact.value_error(walk, line, w), w, 1e-5))
    left.quiver(*w, *down / (np.linalg.norm(down) + 1e-12), color=plots.BLUE, scale=11, zorder=3)
left.set_title("Downhill on VE; ★ is the lowest")
nudges = np.logspace(-15, 0, 46)
misses = [abs(slopes(lambda w: np.exp(w[0]), np.array([1.0]), nudge)[0] - np.e) for nudge in nudges]
right.loglog(nudges, misses, ".-", label=whose)
right.set(xlabel="nudge Δ", ylabel="error", ylim=(1e-13, 1e4))
right.set_title("Measuring the slope of exp(w) at 1")
right.legend(loc="upper center")
vl.show(fig, alt="Arrows cross the contours of a long valley. A middling nudge errs least.")

# %% [markdown]
# No to both. The arrows cross the contour lines at right angles, and in a long valley that mostly means "straight across the valley".
# We will have to take many steps, and look again after each.
#
# A large nudge is misled by the function's curvature, and a tiny one by the computer's rounding. About $10^{-5}$ is best.

# %% [markdown] tags=["for-4.2"]
# ## 2 · Gradient descent
#
# Differentiate (4.1). Only $\hat v$ depends on $w$, and the chain rule brings down a 2 and a minus sign:
#
# $$\nabla\mathrm{VE} = -2 \sum_s \mu(s)\,\big[v_\pi(s) - \hat v(s,w)\big]\,\nabla\hat v(s,w)$$
#
# **Gradient descent** (GD) repeats the move $-\tfrac12\alpha\nabla\mathrm{VE}$, where $\alpha$ is the **step size** and
# the half cancels the 2:
#
# $$w \leftarrow w + \alpha \sum_s \mu(s)\,\big[v_\pi(s) - \hat v(s,w)\big]\,\nabla\hat v(s,w) \tag{4.3}$$
#
# For a linear $\hat v = w \cdot x(s)$, the gradient $\nabla\hat v$ is simply $x(s)$. Note that it is $w$ that moves. The
# true values stay where they are.

# %% [markdown]
# ### Exercise 4.2 · The value error, and one step down · 10 min
#
# Write (4.1) and (4.3) for linear features. Row `s` of the matrix `X` is $x(s)$. The arrays `v` and `mu` hold each
# state's true value and its share of time.
#
# By hand first: two states have the features $(1, 0)$ and $(1, 1)$, the values $1$ and $3$, and the shares $0.75$ and $0.25$.
# At $w = (0, 1)$ their errors are $1$ and $2$, so $\mathrm{VE} = 1.75$. The sum in (4.3) is $(1.25, 0.5)$, and
# $\alpha = 0.4$ leads to $w = (0.5, 1.2)$.


# %%
def value_error(w, X, v, mu):
    """Return VE, a number."""
    ### BEGIN SOLUTION
    return mu @ (v - X @ w) ** 2
    ### END SOLUTION


def gd_step(w, X, v, mu, alpha):
    """Return the new weights. Leave the array `w` itself as it was."""
    ### BEGIN SOLUTION
    errors = v - X @ w
    return w + alpha * (mu * errors) @ X
    ### END SOLUTION


# %%
vl.check("4.2", value_error, gd_step)

# %% [markdown]
# ### Where will it stop?
#
# We can work that out before running it. For linear features, (4.3) is the average update (2.9) of
# [notebook 02](02_tabular_vs_parametric.ipynb), $w \leftarrow w + \alpha\,X^\top D\,(v - Xw)$, where $D$ has $\mu$ on its
# diagonal. The best fit $w^*$ solves $X^\top D X\,w^* = X^\top D\,v$, so the step is
#
# $$w \leftarrow w - \alpha\,C\,(w - w^*), \qquad C = X^\top D X = \sum_s \mu(s)\,x(s)\,x(s)^\top$$
#
# The weights rest at $w^*$. Could they get stuck elsewhere? No: VE is a sum of squares of linear functions, so it is
# **convex**, a bowl with no false bottoms. (It is VE that is a bowl. The linear $\hat v$ has no bottom at all.)

# %% [markdown]
# ### How fast will it get there?
#
# Subtract $w^*$ from both sides. Each step multiplies the gap $w - w^*$ by the same matrix, so after $k$ steps
#
# $$w - w^* = (I - \alpha C)^k\,(w_{\text{start}} - w^*) \tag{4.4}$$
#
# As in notebook 02, the bowl's axes are the eigenvectors of $C$, and each eigenvalue $\kappa$ says how steep the bowl is
# along its axis. There, every step multiplies the gap by $1 - \alpha\kappa$.
#
# The gap shrinks only if that factor stays above $-1$, so the steepest axis limits the step size to
# $\alpha < 2/\kappa_{\max}$. The flattest axis decides how long we wait.


# %%
def forecast(features, alpha, steps, start=0.0):
    """Return the weights of (4.4), with a row for each number in `steps`."""
    X = features(states)
    C = X.T * mu @ X
    best = np.linalg.lstsq(C, X.T * mu @ v, rcond=None)[0]
    kappas, axes = np.linalg.eigh(C)
    return best + (1 - alpha * kappas) ** steps[:, None] * ((start - best) @ axes) @ axes.T


X = line(states)
flat, steep = np.linalg.eigvalsh(X.T * mu @ X)
print(f"w* = {vl.exact.best_weights(walk, line).round(3)}; κ = {flat:.3f} and {steep:.3f}")
assert np.allclose(forecast(line, 1.5, np.array([1000])), vl.exact.best_weights(walk, line))

# %% [markdown]
# **Predict.** We try $\alpha = 0.3$, $1.5$ and $1.62$. Use the eigenvalues: which will creep, which will zigzag, and which will
# fly off?

# %%
error_of, step, whose = vl.yours("4.2", value_error, gd_step)
start, ks, model = (1.0, 0.0), np.arange(101), (X.copy(), v.copy(), mu.copy())


@np.errstate(all="ignore")  # a wrong answer may overflow
def descend(alpha):
    """Return the weights before and after each of 100 steps, and their errors."""
    path = [start]
    for _ in ks[1:]:
        path.append(step(np.array(path[-1]), *model, alpha))
    errors = [error_of(np.array(w), *model) for w in path]
    return np.clip(path, -1e6, 1e6), np.clip(errors, -1e12, 1e12)  # far outside the picture


# %%
fig, (left, right) = vl.figure(1, 2, size=(10.5, 3.8))
bowl(left, walk, line)
right.set(xlabel="step", ylabel="VE", yscale="log", ylim=(1e-6, 1e4), title=f"Dots: {whose}")
for alpha, colour in zip([1.62, 1.5, 0.3], plots.shades(3)[::-1], strict=True):
    path, errors = descend(alpha)
    left.plot(*(path[:20] if alpha > 1.6 else path).T, color=colour, linewidth=1.3)
    right.plot(ks[::4], errors[::4], "o", color=colour, label=f"α = {alpha}")
    exact = vl.exact.value_error(walk, line, forecast(line, alpha, ks, start))
    right.plot(ks, exact, label="forecast" if alpha == 0.3 else None, **plots.EXACT)
left.set_title("Three paths from (1, 0)")
right.legend(loc="upper left", bbox_to_anchor=(1, 1))
vl.show(fig, alt="One path creeps, one zigzags to the star, one grows. Each follows its forecast.")

# %% [markdown]
# A right answer puts every dot on its forecast. The limit on $\alpha$ is $2/1.26 \approx 1.59$. Just under it, each step jumps across the
# valley but lands a little lower. Just over it, each lands a little higher. At $\alpha = 0.3$ the gap along the
# valley shrinks by only 1% a step.

# %% [markdown]
# ## 3 · One state at a time
#
# The sum in (4.3) runs over every state, and Go has $10^{170}$ of them. But it is an average under $\mu$, and an agent that follows its
# policy meets states in just those proportions. So we can estimate the sum from a sample, as a pollster does.
#
# **Predict.** We look at a single state in each step, in place of all 1,000. How many times as many steps will we need?

# %% [markdown] tags=["for-4.4"]
# ### The update
#
# Take the state $S_t$ in front of you, and a **target** $U_t$ that stands in for its true value, as the labels of the first figure do. Its error is $U_t - \hat v(S_t,w)$. Hold $U_t$ fixed, and step against the gradient of half that error's square, with the step size $\alpha$:
#
# $$w \leftarrow w + \alpha\,\big[\,U_t - \hat v(S_t,w)\,\big]\,\nabla\hat v(S_t,w) \tag{4.5}$$
#
# This is **stochastic gradient descent** (SGD). For a linear $\hat v = w \cdot x(s)$, the gradient is $x(s)$.

# %% [markdown]
# If $U_t = v_\pi(S_t)$ and $S_t$ is drawn from $\mu$, then the average of the step (4.5) is exactly the step (4.3). SGD is
# gradient descent plus noise. Notice that $\mu$ has vanished from the formula: frequent states count for more because they
# turn up more often.
#
# A **mini-batch** lies between the two. It averages the steps of $B$ sampled states, which divides the noise's variance by $B$,
# at $B$ times the work.

# %% [markdown]
# ### How large a step?
#
# By the footprint (2.3), one linear update changes $\hat v(S_t)$ itself by $\alpha \times \text{error} \times x \cdot x$. So
#
# $$\text{error afterwards} = \big(1 - \alpha\,\lVert x\rVert^2\big) \times \text{error before}$$
#
# The error shrinks only if $\alpha < 2/\lVert x\rVert^2$. The familiar "$\alpha \le 1$" is a rule for tables, where
# $\lVert x\rVert^2 = 1$. With $x = (3, 4)$, even $\alpha = 0.1$ turns an error of $1$ into $-1.5$.
#
# Why not take $\alpha = 1/\lVert x\rVert^2$, and wipe the error out? Because the weights are shared. Satisfying one state
# spoils others, and only small steps let their demands balance.

# %%
vl.explore("error bowl")

# %% [markdown]
# **Try this.**
# - Check your prediction: SGD needs about as many steps as GD, at a thousandth of the work. A line fits these targets so well that the noise fades with the error.
# - Choose *Noisy labels*. Sampled targets are now returns, ±1, while GD keeps their exact mean. Who still settles? What does a larger batch buy?
# - Choose *Rounder bowl*. The features $(1, 2\tilde s - 1)$ draw the very same lines. Why is learning so much faster?
# - Choose *Near the limit*. GD is fine, but SGD is thrown about. Which states have $\alpha\lVert x\rVert^2 > 2$?

# %% [markdown] tags=["for-4.3"]
# ## 4 · Three targets
#
# Nobody knows $v_\pi(S_t)$. But each tabular method moves a value towards a target, and we can read that as a training
# example, $S_t \mapsto U_t$, for supervised learning:
#
# | Method | Target $U_t$ | Needs |
# |---|---|---|
# | Monte Carlo (MC) | the return $G_t = R_{t+1} + \gamma R_{t+2} + \gamma^2 R_{t+3} + \dots$ | a finished episode |
# | Temporal difference (TD) | $R_{t+1} + \gamma\,\hat v(S_{t+1}, w)$ | one step |
# | Dynamic programming (DP) | $\mathbb E_\pi\big[R_{t+1} + \gamma\,\hat v(S_{t+1}, w) \mid S_t\big]$ | a model |
#
# $\gamma$ is the discount; the walk has $\gamma = 1$. If a step ends the episode, no value follows it.

# %% [markdown]
# Not every supervised method will do. Our examples arrive one by one, while the agent acts, so learning must be
# **incremental**. And the targets drift, or are *nonstationary*, as in [notebook 03](03_kernel_and_memory.ipynb).
# TD and DP **bootstrap**: their targets are built from $\hat v$, and move whenever $w$ does. Once the policy improves
# too, even the true values move.
#
# A method that needs many passes over a fixed data set can neither learn as it goes nor follow a drift. SGD does both.

# %% [markdown]
# ### Exercise 4.3 · The three targets · 10 min
#
# `mc_target` gets the rewards from $R_{t+1}$ to the episode's end. `td_target` gets one step. `dp_target` gets arrays with an
# entry for each step that *could* happen: its probability, its reward, $\hat v$ of its next state, and whether it ends the episode.
# Leave the arrays as they were.
#
# By hand first, with $\gamma = 0.5$: the rewards $(2, 0, 4)$ give the MC target $3$. A reward of $2$ and a next value of $6$ give the
# TD target $5$. If that step has the chance $0.75$, and otherwise the episode ends with $-1$, the DP target is $3.5$.


# %%
def mc_target(rewards, gamma):
    """Return G_t."""
    ### BEGIN SOLUTION
    return gamma ** np.arange(len(rewards)) @ rewards
    ### END SOLUTION


def td_target(reward, next_value, terminated, gamma):
    """Return the TD target. If `terminated`, `next_value` means nothing."""
    ### BEGIN SOLUTION
    return reward if terminated else reward + gamma * next_value
    ### END SOLUTION


def dp_target(chances, rewards, next_values, ending, gamma):
    """Return the DP target. Where `ending` is True, `next_values` means nothing."""
    ### BEGIN SOLUTION
    futures = np.where(ending, 0, next_values)
    return chances @ (rewards + gamma * futures)
    ### END SOLUTION


# %%
vl.check("4.3", mc_target, td_target, dp_target)

# %% [markdown]
# A target is **unbiased** if it is right on average: $\mathbb E[U_t \mid S_t = s] = v_\pi(s)$. Then the average step of SGD is still
# that of gradient descent.
#
# Take a learner that is half way there, with $\hat v = \tfrac12 v_\pi$, and start 2,000 episodes in state 930.
#
# **Predict.** Which of the three targets is right on average? Which varies most?


# %%
def episode_from(state):
    """Return the first next state, and all the rewards."""
    steps = [walk.step((state,), 0, rng)]  # next state, reward, terminated, truncated
    while not steps[-1][2]:
        steps.append(walk.step(steps[-1][0], 0, rng))
    return int(steps[0][0][0]), np.array([step[1] for step in steps])


v_hat, truth = v / 2, v[930 - 1]  # state s is at index s − 1
trips = [episode_from(930) for _ in range(2000)]
landings = 930 + np.r_[-100:0, 1:101]  # the model: 200 steps, equally likely
ending, next_values = landings > 1000, v_hat[landings.clip(max=1000) - 1]

possible = np.where(ending, 1, next_values)  # the TD target after each of them
print(f"True value {truth:.3f}")
print(f"MC target: mean {truth:.3f}, variance {1 - truth**2:.3f}")  # since G² is always 1
print(f"TD target: mean {possible.mean():.3f}, variance {possible.var():.3f}")
returns = np.array([rewards[-1] for _, rewards in trips])
assert abs(returns.mean() - truth) < 5 * returns.std() / np.sqrt(len(returns))
assert possible.mean() < truth - 0.2 and possible.var() < (1 - truth**2) / 5

# %%
mc, td, dp, whose = vl.yours("4.3", mc_target, td_target, dp_target)
samples = {
    "Monte Carlo": [mc(rewards, 1.0) for _, rewards in trips],
    "TD": [td(rewards[0], v_hat[s - 1], len(rewards) == 1, 1.0) for s, rewards in trips],
    "DP": [dp(np.full(200, 1 / 200), 1.0 * ending, next_values, ending, 1.0)],
}
fig = pictures.targets(samples, truth, title=f"Targets for state 930: {whose}")
vl.show(fig, alt="MC targets are ±1, and right on average. TD's and DP's vary less, but are low.")

# %% [markdown]
# Monte Carlo is unbiased, by the very definition of a value, and it varies most. TD varies far less, but inherits the error of
# $\hat v$. DP is TD's average: no noise at all, and the same bias.
#
# A bootstrapped target also depends on $w$, yet we held it fixed when we differentiated. With such a target, (4.5) is called a
# **semi-gradient** method, and nothing so far promises that it converges.
#
# **Predict.** Give ten groups of 100 states a weight each. As $\hat v$ improves, so do DP's targets. Will DP reach the best fit?

# %%
groups = vl.Aggregation(walk, groups=10)
best = vl.exact.best_weights(walk, groups)
# A step averages over all states, as in GD. Here 2 / κ is about 11, so α = 8 is not too large.
swept = vl.semi_gradient_dp(walk, groups, alpha=8.0, steps=1500, record_every=500)
least, reached = vl.exact.rms_error(walk, groups, [best, swept.weights])
print(f"√VE of the best fit: {least:.4f}. Of semi-gradient DP: {reached:.4f}.")
assert abs(swept.snapshots[-2] - swept.weights).max() < 1e-3 and reached > 2 * least  # at rest

# %% [markdown]
# No. It stops for good at twice the least √VE, and noise cannot be blamed. [Notebook 05](05_td_fixed_point.ipynb) calculates that
# spot. Here we stay with the unbiased target.

# %% [markdown]
# ## 5 · Gradient Monte Carlo
#
# SGD with $U_t = G_t$ is called **gradient Monte Carlo**. Its average step is the step of gradient descent, so it should head for
# $w^*$, though it never sees a true value or $\mu$.

# %% [markdown]
# ### Exercise 4.4 · Gradient Monte Carlo · 12 min
#
# Apply (4.5) to each step of a finished episode, first to last, with the return $G_t = R_{t+1} + \gamma R_{t+2} + \dots$ as the
# target. In step `t` the agent saw the features `xs[t]`, and then received `rewards[t]`. Each update starts from the weights
# that the last one left.
#
# By hand first: the rewards $(0, 1)$ with $\gamma = 0.5$ give $G_0 = 0.5$ and $G_1 = 1$. Let $w = (0, 0)$ and $\alpha = 0.5$. The features
# $(1, 0)$ lead to $w = (0.25, 0)$. The features $(1, 1)$ then have the error $0.75$, and lead to $w = (0.625, 0.375)$.


# %%
def mc_episode(w, xs, rewards, alpha, gamma):
    """Return the weights after one episode. Leave the array `w` itself as it was."""
    ### BEGIN SOLUTION
    returns, G = np.zeros(len(rewards)), 0.0
    for t in reversed(range(len(rewards))):
        G = returns[t] = rewards[t] + gamma * G
    for x, G in zip(xs, returns, strict=True):
        w = w + alpha * (G - w @ x) * x
    return w
    ### END SOLUTION


# %%
vl.check("4.4", mc_episode)

# %% [markdown]
# Now we can answer the opening question. Your learner goes once through the stream of ±1 from the first figure. The dashed
# lines are the ten weights of $w^*$, from linear algebra. The step size shrinks on the way, and Section 6 says why.

# %%
learn, whose = vl.yours("4.4", mc_episode)
path, one_hot = [np.zeros(10)], groups(states)
for k, steps in enumerate(np.split(np.arange(len(seen)), ends[:-1] + 1)):
    xs, alpha = one_hot[seen[steps] - 1], 0.006 / (1 + k / 100)
    path.append(np.array(learn(path[-1], xs, stream.rewards[steps], alpha, 1)))

fig = pictures.arrival(path, best, one_hot, label=whose)
vl.show(fig, alt="Ten weights fan out from zero, and each settles near its own dashed line.")

# %% [markdown]
# Every label was wrong, and yet the weights find their lines, because the labels' errors cancel on average.
#
# We can say more than where they end. With a small constant $\alpha$, the noise averages out along the way too, so the weights
# should follow (4.4), with $k$ counting the steps of the walk: about 83 an episode.
#
# Here is Sutton and Barto's Figure 9.1, with their 100,000 episodes and $\alpha = 2 \times 10^{-5}$, beside that forecast.
#
# **Predict.** Which groups will be the last to arrive?

# %%
run = vl.gradient_mc(walk, groups, alpha=2e-5, episodes=100_000, record_every=500, seed=seed)
length = vl.exact.episode_length(walk)
foreseen = forecast(groups, 2e-5, length * run.recorded_at)

fig, (left, right) = vl.figure(1, 2, size=(10.5, 3.8))
pictures.staircase(left, walk, learned=run.v(states), best=one_hot @ best)
left.set_title("Figure 9.1: one run finds the best fit")
right.plot(run.recorded_at, run.snapshots, color=plots.ORANGE)
right.plot(run.recorded_at, foreseen, **plots.EXACT | {"linewidth": 1})
right.set(xlabel="episode", ylabel="weight", title="Its ten weights, and their forecasts")
right.locator_params(axis="x", nbins=4)
right.xaxis.set_major_formatter("{x:,g}")
vl.show(fig, alt="The learned staircase covers the best fit. Each weight follows its forecast.")
assert vl.exact.rms_error(walk, groups, run.weights) < 0.08
assert abs(run.snapshots - foreseen).mean() < 0.03

# %% [markdown]
# The outer ones. With groups, $C$ is diagonal, and each $\kappa$ is the group's share of time. The walk seldom visits the ends,
# so their weights move slowly.
#
# $\mu$ also shows in the heights. The first stair, at $-0.830$, is not the plain average of its states' values, $-0.846$. State 100 is visited
# three times as often as state 1, and pulls harder.

# %% [markdown] tags=["for-4.5"]
# ## 6 · The noise floor
#
# With a constant step size, weights never quite hold still. To see why, take a single weight, with $x = 1$. Each target is $w^*$ plus fresh noise $n_t$, of mean 0 and
# variance $\sigma^2$. The update $w \leftarrow w + \alpha_t(U_t - w)$ gives
#
# $$w_{t+1} - w^* = (1-\alpha_t)(w_t - w^*) + \alpha_t\,n_t$$
#
# Square this, and take the mean. The cross term drops out, since $n_t$ has mean 0 whatever $w_t$ is. So the mean squared gap
# $g_t = \mathbb E[(w_t - w^*)^2]$ obeys
#
# $$g_{t+1} = (1-\alpha_t)^2\,g_t + \alpha_t^2\,\sigma^2 \tag{4.6}$$

# %% [markdown]
# Each step forgets some old error, and lets in some new. With a constant $\alpha$ the two balance where $g_{t+1} = g_t$, at the
# **noise floor**:
#
# $$g_\infty = \frac{\alpha^2\sigma^2}{1 - (1-\alpha)^2} = \frac{\alpha\,\sigma^2}{2-\alpha}$$
#
# Halving a small $\alpha$ halves the floor, and doubles the wait. To get both speed and precision, start large and shrink. Such a plan
# is called a **schedule**.

# %% [markdown]
# ### How fast to shrink?
#
# Robbins and Monro gave two conditions:
#
# $$\sum_t \alpha_t = \infty, \qquad \sum_t \alpha_t^2 < \infty$$
#
# You can read both in (4.6). The first makes the product of all the $(1-\alpha_t)^2$ fall to zero, so that any start is forgotten. The second
# keeps the total noise let in finite.
#
# With both, and unbiased targets, SGD on a smooth error converges to a local minimum or other level spot, provided that the
# weights stay bounded. In the bowl of linear features, that is the best fit.

# %% [markdown]
# ### Exercise 4.5 · A schedule, and its exact error · 10 min
#
# `schedule` returns $\alpha_t = \text{start} \,/\, (1 + t/\text{over})^{\text{power}}$ for $t = 0, 1, \dots, \text{steps} - 1$.
#
# `mean_squared_gaps` applies (4.6) for each step size in `alphas`. It returns $g_0, g_1, \dots$, which is one number more than there are
# steps. `first` is $g_0$, and `variance` is $\sigma^2$.
#
# By hand first: with start, over and power all 1, the step sizes are $1, \tfrac12, \tfrac13$. With $g_0 = 4$ and $\sigma^2 = 6$, the mean squared gaps are $4, 6, 3, 2$. That is $\sigma^2/t$: this schedule computes the plain average.


# %%
def schedule(start, over, power, steps):
    """Return an array of `steps` step sizes."""
    ### BEGIN SOLUTION
    t = np.arange(steps)
    return start / (1 + t / over) ** power
    ### END SOLUTION


def mean_squared_gaps(alphas, first, variance):
    """Return g before any step, and after each."""
    ### BEGIN SOLUTION
    gaps = [first]
    for alpha in alphas:
        gaps.append((1 - alpha) ** 2 * gaps[-1] + alpha**2 * variance)
    return np.array(gaps)
    ### END SOLUTION


# %%
vl.check("4.5", schedule, mean_squared_gaps)

# %% [markdown]
# This time *you* supply the theory, and the experiment tests it. Many learners estimate the value of state 930 from its returns,
# starting at $w = -1$.
#
# **Predict.** Which of the powers 0, 1 and 2 meet both conditions? How will the others fail?

# %%
plan, theory, whose = vl.yours("4.5", schedule, mean_squared_gaps)
targets = np.where(rng.random((2000, 400)) < (1 + truth) / 2, 1.0, -1.0)  # ±1, with mean `truth`
t, last = np.arange(1, 2001), {}
fig, ax = vl.figure(size=(9, 3.8))
ax.set(xscale="log", yscale="log", ylim=(1e-4, 5), xlabel="step", ylabel="mean squared gap")
for power, colour in zip([0, 1, 2], plots.shades(4)[:3], strict=True):
    w, gaps = np.full(400, -1.0), []
    for k, U in enumerate(targets):
        w = w + 0.2 / (1 + k / 7) ** power * (U - w)
        gaps.append((w - truth) ** 2)
    plots.band(ax, t, np.transpose(gaps), f"power {power}", color=colour)
    exact = theory(np.array(plan(0.2, 7, power, 2000)), (1 + truth) ** 2, 1 - truth**2)
    ax.plot(np.arange(1, len(exact)), exact[1:], label=whose if power == 2 else None, **plots.EXACT)
    last[power] = np.mean(gaps[-500:])
ax.legend(title="mean of 400 runs, 95% interval", loc="lower left", alignment="left")
ax.set_title("Only one schedule keeps improving")
ax.xaxis.set_major_formatter("{x:,g}")
vl.show(fig, alt="Powers 0 and 2 level off, and power 1 keeps falling, each along its exact curve.")
floor = 0.2 * (1 - truth**2) / (2 - 0.2)
assert np.isclose(last[0], floor, rtol=0.1) and last[1] < last[0] / 20 < last[2]

# %% [markdown]
# Only power 1. The sum of $1/t^{\text{power}}$ is finite just when the power exceeds 1, and squaring $\alpha_t$ doubles the power. So the conditions ask for
# $\tfrac12 < \text{power} \le 1$. Power 0 stays on its noise floor. The steps of power 2 have a finite sum, so it stalls short of the goal.
#
# So why do most agents use a constant step size? Because their targets drift. If $w^*$ itself takes a random step each time, that step's
# variance is added to (4.6), and a learner whose steps have all but vanished falls ever further behind.

# %%
vl.explore("noise floor")

# %% [markdown]
# **Try this.**
# - Go from α = 0.2 to 0.1, then to 0.05. What happens to the floor, and to the time taken to reach it?
# - Choose *Drifting target*. The schedule leads for a while. Why does its error turn upwards?
# - With that drift, find the best constant α. Does stronger drift call for a larger one or a smaller?

# %% [markdown]
# On the walk the floor is higher than (4.6) suggests, because all the states of an episode share one label, and their noise
# is far from fresh. A schedule is still the cure.
#
# The library's learners take a schedule as `alpha`. `vl.Decay` is the one that you wrote, and
# `vl.Ramp` falls in a straight line, which suits a run of known length.

# %%
book = {"episodes": 5000, "record_every": 50, "runs": 30, "seed": seed}


def errors(features, **settings):
    """Return curves of √VE for gradient Monte Carlo."""
    settings["measure"] = lambda run: vl.exact.rms_error(walk, features, run.snapshots)
    return vl.sweep(vl.gradient_mc, walk, features, **book | settings)


plans = {
    "constant 0.002": 0.002,
    "Decay from 0.006": vl.Decay(0.006, over=100, per="episode"),
    "Ramp from 0.002 to 0": vl.Ramp(0.002, 0, over=15_000, per="episode"),
}
constant, decay, ramp = curves = errors(groups, alpha=plans, episodes=15_000, record_every=150)
fig, ax = vl.figure()
ax.axhline(least, label="best fit", **plots.EXACT)
vl.plot(curves, ax, colours=plots.shades(4), ylabel="√VE", ylim=(0, 0.45))
ax.set_title("Shrinking steps get below the noise floor")
ax.xaxis.set_major_formatter("{x:,g}")
vl.show(fig, alt="A constant step size stays far above the best fit. Both schedules come close.")
assert decay.mean[-1] < 1.15 * least and ramp.mean[-1] < 1.5 * least < constant.mean[-20:].mean()

# %% [markdown]
# ## 7 · Reading a learning curve
#
# You now know three things that keep VE up. The **features** may be unable to do better: that is the floor of notebook 02. Descent may
# need more **time**. Or **noise** may hold the error on a second floor, above the first.
#
# We can tell them apart. The best fit's error is due to the features alone. The forecast (4.4) adds what is due to time, and
# whatever a real run has above the forecast is noise.

# %% [markdown]
# Let us diagnose two of Sutton and Barto's experiments. We average 30 runs of 5,000 episodes. Their Figure 9.5 compares polynomials, at $\alpha = 10^{-4}$,
# with Fourier cosines, at $\alpha = 5 \times 10^{-5}$.
#
# **Predict.** At order 5, the best polynomial has $\sqrt{\mathrm{VE}} = 0.0010$, and the best sum of cosines $0.0079$. Which will learn better?


# %%
def diagnose(ax, features, alpha, label, colour):
    """Draw the runs, their forecast and the best fit. Return where each of the three ends."""
    [curve] = errors(features, alpha=alpha)
    descent = vl.exact.rms_error(walk, features, forecast(features, alpha, length * curve.x))
    fit = vl.exact.rms_error(walk, features, vl.exact.best_weights(walk, features))
    pictures.causes(ax, curve, descent, fit, label, colour)
    return curve.mean[-1], descent[-1], fit


# %%
fig, (left, right) = vl.figure(1, 2, size=(10.5, 3.9), sharey=True)
for order, colour in zip([5, 10, 20], plots.shades(3), strict=True):
    powers = diagnose(left, vl.Polynomial(walk, order), 1e-4, f"order {order}", colour)
    cosines = diagnose(right, vl.Fourier(walk, order), 5e-5, f"order {order}", colour)
    assert 2 * cosines[1] < cosines[0] < 0.75 * powers[0] and powers[1] > 50 * powers[2]
left.set(ylabel="√VE", title="Figure 9.5: polynomials are still on their way")
right.set_title("Cosines arrive, and sit on a noise floor")
vl.show(fig, alt="Polynomials and their forecasts fall slowly. Cosines fall fast, then level off.")

# %% [markdown]
# The cosines, and the forecasts say why. Even without noise, the polynomials would be far from their best fit. As in notebook 02, the powers' bowl is almost flat along some axes. A larger $\alpha$ would
# hurry them, but add to the noise that already lifts them above their forecast.
#
# The cosines' bowl is much rounder. Their forecast comes close to the best fit, and the gap above it is noise. *They* would gain from a schedule.

# %% [markdown]
# Figure 9.10 compares one tiling, of tiles 200 states wide, with 50 such tilings that are 4 states apart. Both use $\alpha = 10^{-4}/\text{tilings}$.
#
# **Predict.** What will hold each of them up?

# %%
fig, ax = vl.figure(size=(7.5, 3.9))
one, fifty = (
    diagnose(ax, vl.TileCoding(walk, n, 5, low=0.5, high=1000.5), 1e-4 / n, label, colour)
    for n, label, colour in zip(
        [1, 50], ["1 tiling", "50 tilings"], plots.shades(3)[:2], strict=True
    )
)
ax.set(ylabel="√VE", title="Figure 9.10: more tilings, a better fit")
vl.show(fig, alt="One tiling levels off just above its best fit. Fifty tilings go on falling.")
assert fifty[0] < one[2] < one[0] < 1.25 * one[2]
print(f"√VE of the best fit: {one[2]:.4f} with one tiling, {fifty[2]:.4f} with 50.")

# %% [markdown]
# One tiling is held up by its features: five stairs can do no better, however long you train. Fifty tilings can draw stairs 4 states wide. They
# start as quickly, since each update still reaches as far, and what holds them up is time and noise.

# %%
vl.explore("monte carlo live")

# %% [markdown]
# **Try this.**
# - Press play. Which states are learned first, and why?
# - Choose *A table*, then *Polynomials*, then *Too bold*. Which of the three causes holds each one up?
# - From *Too bold*, let the step size fall. Does that cure help the table too?

# %% [markdown] tags=["for-4.6"]
# ## 8 · Features that learn
#
# The update $w \leftarrow w + \alpha\,(U - \hat v)\,\nabla\hat v$ never asked for $\hat v$ to be linear, only for its gradient. So let us find the gradient of
# a **network** with one hidden layer, which turns the state's numbers $s_j$ into features of its own:
#
# $$x = \tanh(Ws + c), \qquad \hat v = w^{\text{out}} \cdot x$$
#
# Hidden unit $i$ adds up its inputs and an *intercept*, $y_i = \sum_j W_{ij}\,s_j + c_i$, and squashes the sum: $x_i = \tanh y_i$. So $\hat v$ is
# still linear in the features $x$, but these now have weights too. Our $w$ is all of $W$, $c$ and $w^{\text{out}}$.

# %% [markdown]
# ### Exercise 4.6 · A network's gradient · 12 min
#
# Derive the gradient of $\hat v$ (not of its error) with respect to $W$, $c$ and $w^{\text{out}}$. `W` has a row for each hidden unit.
#
# Work backwards, and multiply the slopes along the way: how does $\hat v$ change with $x_i$, $x_i$ with $y_i$, and $y_i$ with the weight? The slope
# of $\tanh$ at $y$ is $1 - \tanh^2 y$. This use of the chain rule is called **backpropagation**.
#
# By hand first: one unit with $s = 2$, $W = 0.5$, $c = -1$ and $w^{\text{out}} = 3$ has $y = x = 0$. The slopes are $6$ for $W$,
# $3$ for $c$, and $0$ for $w^{\text{out}}$.


# %%
def network_gradient(s, W, c, w_out):
    """Return three arrays, with the shapes of `W`, `c` and `w_out`, in that order."""
    ### BEGIN SOLUTION
    x = np.tanh(W @ s + c)
    back = w_out * (1 - x**2)
    return np.outer(back, s), back, x
    ### END SOLUTION


# %%
vl.check("4.6", network_gradient)

# %% [markdown]
# We first test your derived gradient against the numeric one of Exercise 4.1.
#
# [Notebook 02](02_tabular_vs_parametric.ipynb) fitted such a network to a stored batch. Yours has eight hidden units, and learns
# from one label at a time, drawn at random from our stream. The library's `vl.Network` runs beside it.

# %%
gradient, whose = vl.yours("4.6", network_gradient)
slopes, measurer = vl.yours("4.1", numeric_gradient)
inputs = np.linspace(-1, 1, 1000)[:, None]  # each state, as a number from −1 to 1


def value(w, s):
    return np.tanh(s * w[:8] + w[8:16]) @ w[16:]  # w holds W, c and w_out, end to end


def derived(w, s):
    return np.concatenate(gradient(s, w[:8, None], w[8:16], w[16:]), axis=None)


w = first = rng.normal(0, 0.5, 24)
with np.errstate(all="ignore"):
    for k, i in enumerate(rng.integers(len(seen), size=30_000)):
        s = inputs[seen[i] - 1]
        w = w + 0.02 * (1 - k / 30_000) * (outcomes[i] - value(w, s)) * derived(w, s)

# %%
network = vl.Network(walk, hidden=8, activation="tanh")
falling = vl.Ramp(1e-4, 0, over=10_000, per="episode")
run = vl.gradient_mc(walk, network, alpha=falling, episodes=10_000, seed=seed)

fig, (left, right) = vl.figure(1, 2, size=(10.5, 3.8), width_ratios=[1, 1.3])
measured = slopes(lambda w: value(w, inputs[900]), first, 1e-5)
left.axline((0, 0), slope=1, **plots.EXACT)
left.plot(measured, derived(first, inputs[900]), "o")
left.set(xlabel=measurer, ylabel=whose, title="24 slopes, derived against measured")
pictures.networks(right, v, {whose: value(w, inputs), "vl.Network": run.v(states)})
vl.show(fig, alt="The slopes lie on the diagonal. Both networks come close to the true values.")
assert vl.exact.rms_error(walk, network, run.weights) < 0.12  # v̂ = 0 has 0.41

# %% [markdown]
# The same rule works, and nobody designed the features. What we lose is the forecast, because VE is no longer a bowl.
#
# To see that, flip the sign of every weight in your trained network. Each $x_i$ flips, and so does its output weight, so $\hat v$ is just as good as before.
# But half way between the two lies $w = 0$, where $\hat v = 0$ everywhere. Two low points with a hill between them cannot happen in a bowl.

# %% [markdown]
# ## Takeaways
#
# - One rule, $w \leftarrow w + \alpha\,(U - \hat v)\,\nabla\hat v$, learns from a stream. With unbiased targets and states from $\mu$, its
#   average step goes straight downhill on VE.
# - Monte Carlo's target is unbiased and noisy. TD's and DP's are quieter, but biased, and lead somewhere else.
# - With linear features VE is a bowl. Its steepest axis limits $\alpha$, and its flattest sets the pace.
# - A constant step size leaves a noise floor, but follows drift. A Robbins–Monro schedule converges, but cannot follow drift.
# - When a curve levels off, ask which it is: features, time or noise. Each has a different cure.

# %% [markdown]
# ## Questions
#
# <details><summary><b>You multiply every feature by 10. What must happen to α for learning to stay the same?</b></summary>
#
# It must be divided by 100, since $\lVert x\rVert^2$ and every $\kappa$ grow a hundredfold. No step size is small or large in itself.
# </details>
#
# <details><summary><b>You train on states drawn uniformly, with unbiased returns. Does SGD still converge?</b></summary>
#
# Yes, with a suitable schedule, but to the best fit for a uniform $\mu$. The states that you train on decide which error you minimise.
# </details>
#
# <details><summary><b>If v̂ were exactly right, would the TD target be biased?</b></summary>
#
# No. The Bellman equation says that $R + \gamma\,v_\pi(S')$ averages to $v_\pi(S)$. But with too few weights, $\hat v$ never is exactly right.
# </details>
#
# <details><summary><b>Why not start a network at w = 0, as we do with linear features?</b></summary>
#
# Look at your gradient. With $w^{\text{out}} = 0$ and $x = 0$, all three parts are zero, and nothing ever moves. Units that start equal also stay equal,
# so the first weights are drawn at random.
# </details>

# %% [markdown]
# ## Reading
#
# - Sutton and Barto, *Reinforcement Learning: An Introduction*, 2nd edition (2018): Sections 9.1 to 9.3, and 9.5 to 9.7.
# - Robbins and Monro, *A Stochastic Approximation Method* (1951).
# - Bottou, Curtis and Nocedal, *Optimization Methods for Large-Scale Machine Learning* (2018).
#
# **Next:** DP stopped at twice the least error. [Notebook 05](05_td_fixed_point.ipynb) finds that spot exactly, and shows why TD is worth using anyway.
