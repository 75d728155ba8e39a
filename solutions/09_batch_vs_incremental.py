# %% [markdown]
# # 09 · Batch or incremental: what is a sample worth if we keep it?
#
# Our TD learners have had a wasteful habit. They take a step, nudge the weights, and forget the
# step for ever. That is fine when a simulator makes millions a second. But what if each one is a
# minute of a robot's time, or a patient's visit?
#
# By the end you will be able to solve for values with no step size, find a policy from a fixed log
# of steps, build the parts of a deep Q-network, and choose a method for a problem of your own.
#
# *About 90 minutes. Stuck on an exercise? Run `vl.hint("9.1")`, up to three times.*

# %% tags=["setup"]
import gymnasium
import numpy as np
import valuelab as vl
from valuelab import plots
from valuelab.plots import batch, mountain_car

seed = vl.course_seed()

# %%
boyan = vl.BoyanChain()
triangles = vl.CustomFeatures(boyan, boyan.features)

fig, (top, bottom) = vl.figure(2, 1, size=(9, 3.8), sharex=True)
batch.boyan(top, bottom, boyan)
vl.show(fig, alt="Thirteen states in a row, from 12 down to 0, above four overlapping triangles.")

# %% [markdown]
# ## 1 · Use it once, or keep it?
#
# **Boyan's chain** starts in state 12 and ends in 0. A step goes down by one or two, at the toss of
# a coin, and pays −3. From state 1 it goes to 0, and pays −2. With $\gamma = 1$ the true values are
# $v(s) = -2s$: try it in $v(s) = -3 + \tfrac12 v(s-1) + \tfrac12 v(s-2)$.
#
# The four features are triangles. So $\hat v(s,w) = w \cdot x(s)$ joins four heights by straight
# lines, and $w = (-24, -16, -8, 0)$ is exactly right.
#
# **Predict.** TD(0) gets 50 episodes. Is one constant step size best both after 5 of them and after
# 50?


# %%
def error(run):
    """√VE, the root mean squared error of the values, at each of a run's snapshots."""
    return vl.exact.rms_error(boyan, triangles, run.snapshots)


race = {"episodes": 50, "record_every": 1, "runs": 100, "measure": error, "seed": seed}
once = vl.sweep(vl.semi_gradient_td, boyan, triangles, alpha=[0.1, 0.3, 1.0], **race)
kept = vl.sweep({"the same steps, kept": vl.lstd}, boyan, triangles, **race)

fig, ax = vl.figure(size=(8.5, 3.7))
colours = [*plots.shades(5)[:3], plots.COLOURS["LSTD"]]
vl.plot(once + kept, ax, colours=colours, yscale="log", ylim=(0.15, 60), ylabel="√VE")
ax.legend(ncols=4, title="mean of 100 runs, 95% interval", loc="upper right")
ax.set_title("TD(0) at three step sizes, and a method that has none")
vl.show(fig, alt="TD is either slow or levels off high. The fourth curve lies below all three.")
assert all((kept[0].mean[1:] < curve.mean[1:]).all() for curve in once)
assert once[2].mean[5] < once[1].mean[5] and once[2].mean[50] > max(c.mean[50] for c in once[:2])

# %% [markdown]
# No. After 5 episodes α = 1 is far ahead, and after 50 it is last.
#
# An **incremental** method corrects one state at a time. As
# [notebook 04](04_gradient_descent.ipynb) showed, only a small step size lets the noise and the demands of
# different states balance. But a small update takes only a little from each sample, and the rest is
# thrown away.
#
# The fourth curve is a **batch** method. It keeps the experience, and asks for the weights that
# suit *all* of it at once. There are two ways to find them. **Least squares** solves an equation.
# **Replay** makes small updates from the same samples, again and again.

# %% [markdown] tags=["for-9.1"]
# ### Least-squares Monte Carlo
#
# Keep each visited state's features $x_t$, and the return $G_t$ that followed. Choose $w$ to
# minimise
#
# $$\tfrac12 \sum_t (G_t - w \cdot x_t)^2 + \tfrac12\,\eta\,\lVert w \rVert^2$$
#
# The small **ridge** $\eta$ pulls towards 0, which settles any weight that the data say nothing
# about. At the minimum the gradient, $-\sum_t (G_t - x_t^\top w)\,x_t + \eta w$, is zero. Collect
# the terms in $w$:
#
# $$\Big(\sum_t x_t x_t^\top + \eta I\Big)\, w = \sum_t G_t\, x_t \tag{9.1}$$
#
# This is the best fit of [notebook 02](02_tabular_vs_parametric.ipynb), with visits in place of
# $\mu$ and returns in place of true values. With $d$ weights, each outer product $x x^\top$ is a
# $d \times d$ matrix.

# %% [markdown]
# ### Exercise 9.1 · Least-squares Monte Carlo · 5 min
#
# Solve (9.1). Row `t` of `xs` is $x_t$, and `ridge` is $\eta$. `np.linalg.solve(matrix, vector)`
# solves a linear system.
#
# By hand first: $x = (1, 0)$ was followed by $G = 2$, and $x = (1, 1)$ by $G = 5$. With $\eta = 0$,
#
# $$\begin{pmatrix} 2 & 1 \\ 1 & 1 \end{pmatrix} w = \begin{pmatrix} 7 \\ 5 \end{pmatrix}$$
#
# So $w = (2, 3)$, which fits both. With $\eta = 1$ it shrinks to $(1.8, 1.6)$.


# %%
def least_squares_mc(xs, returns, ridge):
    """Return the weights that best fit the returns."""
    ### BEGIN SOLUTION
    matrix, vector = xs.T @ xs, xs.T @ returns
    return np.linalg.solve(matrix + ridge * np.eye(len(vector)), vector)
    ### END SOLUTION


# %%
vl.check("9.1", least_squares_mc)

# %%
fit, whose = vl.yours("9.1", least_squares_mc)
few = vl.collect(boyan, episodes=10, seed=seed)
episodes = np.split(few.rewards, np.flatnonzero(few.terminated)[:-1] + 1)
returns = np.concatenate([np.cumsum(rewards[::-1])[::-1] for rewards in episodes])
nudged = vl.gradient_mc(boyan, triangles, alpha=0.05, episodes=10, seed=seed)

fig, ax = vl.figure(size=(7.5, 3.5))
ax.plot(few.states, returns, "o", color=plots.GREY, alpha=0.3, label="returns")
batch.values(ax, boyan, nudged.weights, "each used once, α = 0.05", color=plots.ORANGE, ls=":")
batch.values(ax, boyan, fit(triangles(few.states), returns, 1e-6), whose, color=plots.ORANGE)
batch.truth(ax, boyan, "Two uses of ten episodes")
vl.show(fig, alt="Least squares follows the true values. One pass of small updates falls short.")

# %% [markdown]
# Ten episodes held nearly the whole answer. Least squares keeps the experience in the two sums of
# (9.1), which never grow in size, so the steps themselves can go.
#
# But returns need finished episodes. Can we solve for TD's answer in the same way?

# %% [markdown] tags=["for-9.2", "for-9.3", "for-9.4"]
# ## 2 · Least-squares TD
#
# TD(0) adds $\alpha\,\delta_t x_t$ to $w$, where
# $\delta_t = R_{t+1} + \gamma\, w \cdot x'_t - w \cdot x_t$. The next state's features $x'_t$ are
# zeros if the step terminated. Add up those updates, with $w$ held still:
#
# $$\sum_t \delta_t x_t = \underbrace{\sum_t R_{t+1}\, x_t}_{b} \;-\; \underbrace{\sum_t x_t\,(x_t - \gamma x'_t)^\top}_{A}\; w$$
#
# **Least-squares TD** (LSTD) goes straight to the weights at which they cancel. A small ridge
# $\eta$ helps where $A$ has no inverse:
#
# $$(A + \eta I)\, w = b \tag{9.2}$$

# %% [markdown]
# You met $A$ and $b$ in [notebook 05](05_td_fixed_point.ipynb), as expectations computed from a
# model. These are sums over samples. Divide both by the number of steps, which changes no solution
# of $Aw = b$, and they become averages that tend to those expectations.
#
# So LSTD heads for the same TD fixed point as TD(0). It needs fewer samples to get near, but its
# destination is no better.

# %% [markdown]
# ### Exercise 9.2 · LSTD · 8 min
#
# Solve (9.2). Each array has a row for each step. Where the boolean `terminated` is true, `xs_next`
# holds leftovers that must not count.
#
# By hand first, with $\gamma = 0.5$ and $\eta = 0$: one step goes from $(1, 0)$ to $(0, 1)$ and
# pays 2. Another starts at $(0, 1)$, pays 4 and terminates.
#
# $$A = \begin{pmatrix} 1 & -0.5 \\ 0 & 0 \end{pmatrix} + \begin{pmatrix} 0 & 0 \\ 0 & 1 \end{pmatrix}, \qquad b = \begin{pmatrix} 2 \\ 4 \end{pmatrix}$$
#
# So $w = (4, 4)$. The last reward has reached the first state at once.


# %%
def lstd(xs, rewards, xs_next, terminated, gamma, ridge):
    """Return the w that solves (A + ridge · I) w = b. Leave the arguments as they were."""
    ### BEGIN SOLUTION
    differences = xs - gamma * xs_next * ~terminated[:, None]
    A, b = xs.T @ differences, xs.T @ rewards
    return np.linalg.solve(A + ridge * np.eye(len(b)), b)
    ### END SOLUTION


# %%
vl.check("9.2", lstd)

# %% [markdown]
# **Predict.** The name suggests that LSTD makes the sum of squared TD errors least. We compute the
# weights that really do so, and compare. These features can be exactly right, and we allow 2,000
# episodes. Will the two agree?

# %%
solve, whose = vl.yours("9.2", lstd)
many = vl.collect(boyan, episodes=2000, seed=seed)
xs, xs_next = triangles(many.states), triangles(many.next_states)
w = solve(xs, many.rewards, xs_next, many.terminated, 1.0, 1e-6)
least = vl.exact.full_gradient_weights(boyan, triangles)

fig, ax = vl.figure(size=(7.5, 3.5))
batch.values(ax, boyan, w, whose, color=plots.COLOURS["LSTD"], linewidth=4, alpha=0.6)
batch.values(ax, boyan, least, "least squared TD error", color=plots.COLOURS["full gradient"])
batch.truth(ax, boyan, "Solving Aw = b is not minimising the squared TD error")
vl.show(fig, alt="LSTD lies on the true values. The least squared TD error gives a flatter line.")

print("TD fixed point:        ", vl.exact.td_fixed_point(boyan, triangles).round(2) + 0.0)
print("least squared TD error:", least.round(2) + 0.0)
for learner in (vl.lstd, vl.least_squares_mc):
    assert np.allclose(learner(many, triangles).weights, [-24, -16, -8, 0], atol=0.4)

# %% [markdown]
# They do not, although the two are often confused. LSTD sets $\sum \delta_t x_t$ to zero. The least
# $\sum \delta_t^2$ lies where $\sum \delta_t\,(x_t - \gamma x'_t)$ is zero, and that is where
# notebook 05's full-gradient rule (5.14) ends up.
#
# That rule fails here as it did there. Even with perfect values, the coin makes $\delta$ equal
# $-3 + 2 = -1$ or $-3 + 4 = +1$. LSTD asks only that these cancel. Squaring punishes both, so it
# prefers a flatter line, which brings the two outcomes closer together.

# %% [markdown] tags=["for-9.3"]
# ## 3 · An answer after every step
#
# With $d$ weights, solving (9.2) takes about $d^3$ operations: too many to repeat at each step. So
# keep the inverse itself, $M = (A + \eta I)^{-1}$, starting from $M = I/\eta$ and $w = 0$.
#
# Write $y = x - \gamma x'$. A step adds just one outer product, $x y^\top$, to $A$. The
# **Sherman–Morrison formula** then gives the new inverse in about $d^2$ operations:
#
# $$M_{\text{new}} = M - \frac{(Mx)\,(y^\top M)}{1 + y^\top M x} \tag{9.3}$$
#
# To check it, multiply on the left by $M^{-1} + x y^\top$. The first term becomes $I + x y^\top M$.
# In the second, $Mx$ becomes $x\,(1 + y^\top M x)$, which cancels the denominator and leaves
# $x y^\top M$. The difference is $I$.

# %% [markdown] tags=["for-9.3"]
# And the weights? The old $w$ solved the old equation. In the new one, the right side has gained
# $R\,x$ and the left side $x\,y^\top w$. So the left falls short by
# $x\,(R - y \cdot w) = \delta\, x$, and the new inverse says how to make that up:
#
# $$w \leftarrow w + \delta\; M_{\text{new}}\, x \tag{9.4}$$
#
# This is **recursive LSTD**. It is TD(0), with a matrix in place of $\alpha$. The matrix takes
# large steps in directions that are new, and small ones where much is known.

# %% [markdown]
# ### Exercise 9.3 · Recursive LSTD · 8 min
#
# Apply (9.3) and (9.4) for one step. Mind the order of the products: $M$ is not symmetric.
#
# By hand first: let $M = I$, $w = 0$, $x = (1, 0)$, $x' = (0, 1)$, $R = 2$ and $\gamma = 0.5$. Then
# $y = (1, -0.5)$, the denominator is 2, and $\delta = 2$.
#
# $$M_{\text{new}} = \begin{pmatrix} 0.5 & 0.25 \\ 0 & 1 \end{pmatrix}, \qquad w = (1, 0)$$


# %%
def recursive_lstd_step(w, M, x, reward, x_next, terminated, gamma):
    """Return the new w and the new M. Leave the arguments as they were."""
    ### BEGIN SOLUTION
    y = x if terminated else x - gamma * x_next
    delta = reward - y @ w
    M_new = M - np.outer(M @ x, y @ M) / (1 + y @ M @ x)
    return w + delta * M_new @ x, M_new
    ### END SOLUTION


# %%
vl.check("9.3", recursive_lstd_step)

# %%
step, whose = vl.yours("9.3", recursive_lstd_step)
xs, xs_next = triangles(few.states), triangles(few.next_states)
w, M, path = np.zeros(4), np.eye(4) / 0.001, [np.zeros(4)]
with np.errstate(all="ignore"):  # a wrong answer may overflow
    for x, reward, x_next, end in zip(xs, few.rewards, xs_next, few.terminated, strict=True):
        w, M = map(np.array, step(w, M, x, reward, x_next, end, 1.0))
        path.append(w)

solved = vl.lstd(few, triangles, ridge=0.001).weights
fig, ax = vl.figure(size=(8.5, 3.4))
batch.weights(ax, path, solved, xlabel="step", title=f"Recursive LSTD: {whose}")
vl.show(fig, alt="Four weights swing wildly for one episode, then settle, and end on LSTD's.")
assert np.allclose(vl.recursive_lstd(few, triangles, ridge=0.001).weights, solved, atol=1e-6)

# %% [markdown]
# At first the weights leave the picture. With $\gamma = 1$, adding a constant to every value
# changes no $\delta$ until an episode ends, so only the tiny ridge ties them down. Then one step
# puts them all near their places. At the end they equal the batch solution, but for rounding.
#
# The price is $d^2$ numbers to store and to update, where TD pays at most $d$. With a million
# weights, $M$ would fill eight terabytes. So which is *faster*? The explorer races them on the
# 1,000-state random walk, with a weight for each of $d$ groups of states.

# %%
vl.explore("samples or seconds")

# %% [markdown]
# **Try this.** The times are measured on the computer that draws the picture.
# - After one episode, LSTD is worse than not learning at all. What does it conclude from a single
#   reward?
# - Move $d$ from 10 to 200. LSTD keeps its lead at 100 episodes. What happens on the right?
# - Choose *Costly samples*. Why do the two panels now look alike?
# - With *Few features*, both level off above 0.1. Would more data help?

# %% [markdown] tags=["for-9.4"]
# ## 4 · Control from a fixed batch
#
# Someone hands you a log of steps $(S_t, A_t, R_{t+1}, S_{t+1})$, with actions $A_t$ taken at
# random. Can you find a good policy with no new steps?
#
# Give each action a row of weights: $\hat q(s,a,w) = w_a \cdot x(s)$. Laid end to end by
# `w.ravel()`, the rows are the weights of [notebook 02](02_tabular_vs_parametric.ipynb)'s features
# $x(s,a)$, which hold $x(s)$ in block $a$ and zeros elsewhere.
#
# The log says what each action *does*, whoever chose it. Only the next action depends on the
# policy, and that one we can fill in ourselves.

# %% [markdown] tags=["for-9.4"]
# ### Least-squares policy iteration
#
# To evaluate a policy $\pi$, run LSTD (9.2) with these features:
#
# $$x_t = x(S_t, A_t), \qquad x'_t = x\big(S_{t+1},\, \pi(S_{t+1})\big) \tag{9.5}$$
#
# Then make $\pi$ greedy for the new $\hat q$, and solve again, *on the same steps*. Stop when $\pi$
# stays the same. This is **least-squares policy iteration** (LSPI). It has no step size.

# %% [markdown]
# ### Exercise 9.4 · LSPI · 12 min
#
# Make one iteration: evaluate the policy that is greedy for `w`, whose shape is (actions,
# features). `xs` and `xs_next` hold the *states'* features. Break ties as you like.
#
# By hand first: there is one state, with $x(s) = (1)$, and $\gamma = 0.5$. Action 0 paid 1 and
# action 1 paid 2. The old $w$ prefers action 0, so in (9.5) both steps have $x'_t = x(s, 0) = (1, 0)$.
# With $\eta = 0$,
# the equations are $w_0 = 1 + 0.5\,w_0$ and $w_1 = 2 + 0.5\,w_0$.
#
# So the new weights are 2 and 3. Now action 1 is greedy, and the next iteration gives 3 and 4.


# %%
def lspi_step(w, xs, actions, rewards, xs_next, terminated, gamma, ridge):
    """Return new weights, in the shape of `w`: those of the policy that is greedy for `w`.

    Leave the arguments as they were.
    """
    ### BEGIN SOLUTION
    rows, greedy = np.arange(len(xs)), (xs_next @ w.T).argmax(axis=1)
    now, after = np.zeros((2, len(xs), *w.shape))
    now[rows, actions] = xs
    after[rows, greedy] = xs_next * ~terminated[:, None]
    now, after = now.reshape(len(xs), -1), after.reshape(len(xs), -1)
    A, b = now.T @ (now - gamma * after), now.T @ rewards
    return np.linalg.solve(A + ridge * np.eye(w.size), b).reshape(w.shape)
    ### END SOLUTION


# %%
vl.check("9.4", lspi_step)

# %% [markdown]
# Recall the four-state chain walk of [notebook 07](07_differential_sarsa.ipynb), where one move in
# ten goes the wrong way, and $\gamma = 0.9$. Its best policy, RRLL, heads for the two middle
# states, which pay 1. With the features $1$, $s$ and $s^2$, policy iteration swung between RRRR and
# LLLL for ever.
#
# **Predict.** LSPI gets those features, and 1,000 random steps. Will it swing too?

# %%
improve, whose = vl.yours("9.4", lspi_step)
chain = vl.ChainWalk(4)
quadratic = vl.CustomFeatures(chain, chain.features)
log = vl.collect(chain, steps=1000, seed=seed)
steps = quadratic(log.states), log.actions, log.rewards, quadratic(log.next_states), log.terminated
ws = [np.array([[1.0, 0, 0], [0, 0, 0]])]  # prefers left everywhere
for _ in range(5):
    ws.append(np.array(improve(ws[-1], *steps, 0.9, 1e-6)))

fig, (left, right) = vl.figure(1, 2, size=(10, 3.4), width_ratios=[1, 1.4])
batch.policies(left, chain, [(chain.features @ w.T).argmax(axis=1) for w in ws])
best = vl.exact.optimal_policy(chain, gamma=0.9)
batch.action_values(right, chain, chain.features @ ws[-1].T, best)
right.set_title("The last q̂, and the optimal values")
fig.suptitle(f"LSPI: {whose}")
vl.show(fig, alt="Within a few iterations the arrows point to the middle, and stay so.")

# %% [markdown]
# It settles. In notebook 07, each policy was fitted where *it* spent its time, against one wall, so
# the fit was poor at the other. The random log covers every state, and stays the same from one
# iteration to the next.
#
# The estimates are too low, because the best policy's *action* values, unlike its state values, lie
# on no parabola. But a policy needs only the *order* of the actions to be right.
#
# The library's LSPI agrees. It also solves a chain of 20 states, where only the two ends pay:

# %%
for problem, budget in [(chain, {"steps": 1000}), (vl.ChainWalk(20), {"states": 2500})]:
    powers = vl.CustomFeatures(problem, problem.features)
    run = vl.lspi(problem, powers, gamma=0.9, seed=seed, **budget)
    found = run.policy(problem.observations)
    assert (found == vl.exact.optimal_policy(problem, gamma=0.9)).all()
    print(f"{problem.states} states: LSPI finds the optimum,", "".join("LR"[a] for a in found))

# %% [markdown]
# That success is no guarantee. LSPI can still cycle, and it knows nothing of places that the log
# leaves out. See for yourself on the longer chain.

# %%
vl.explore("lspi iterations")

# %% [markdown]
# **Try this.**
# - Press play. The first policy always goes left. How many iterations does it take, and is each one
#   an improvement?
# - Choose *One-sided log*: the walker mostly went right. Where is $\hat q$ far from the dashed
#   lines? Do more steps help?
# - Choose *Straight lines*. Can two lines follow the values of a good policy? Do more steps help
#   now?
# - Choose *Short log*, and try several logs. Does the policy always settle? If it does, is it
#   right?

# %% [markdown] tags=["for-9.5"]
# ## 5 · Replay
#
# Least squares needs linear features, and not too many. **Experience replay** needs neither. Store
# the steps in a **buffer**. Draw a mini-batch of $B$ of them at random, and make their mean TD
# update:
#
# $$w \leftarrow w + \frac{\alpha}{B} \sum_{i=1}^{B} \delta_i\, \nabla \hat v(S_i, w) \tag{9.6}$$
#
# Then draw again. One step may turn up in many mini-batches, and teaches something new each time,
# since its $\delta$ is computed afresh from the current weights. Drawing at random also separates
# consecutive steps, which are much alike.

# %% [markdown]
# ### Exercise 9.5 · A replay buffer · 10 min
#
# Hold the latest `capacity` steps. A state is an array of `width` numbers, which the caller may
# overwrite after `add`.
#
# `sample` draws `size` of the held steps uniformly, *with replacement*, using the NumPy generator
# `rng`. It returns five arrays, in the order of `add`'s arguments, each with a row for every draw.
# Actions must stay integers.
#
# By hand first: with a capacity of 3, add steps 1 and 2. A sample of four might be 2, 1, 2, 2. Now
# add steps 3 and 4. The buffer holds 2, 3 and 4.


# %%
class ReplayBuffer:
    def __init__(self, capacity, width):
        """Start empty."""
        ### BEGIN SOLUTION
        self.states, self.next_states = np.zeros((2, capacity, width))
        self.actions, self.rewards = np.zeros(capacity, int), np.zeros(capacity)
        self.terminated = np.zeros(capacity, bool)
        self.capacity, self.added = capacity, 0
        ### END SOLUTION

    def add(self, state, action, reward, next_state, terminated):
        """Store a step. If the buffer is full, forget the oldest."""
        ### BEGIN SOLUTION
        slot = self.added % self.capacity
        self.states[slot], self.next_states[slot] = state, next_state
        self.actions[slot], self.rewards[slot], self.terminated[slot] = action, reward, terminated
        self.added += 1
        ### END SOLUTION

    def sample(self, size, rng):
        """Return states, actions, rewards, next_states, terminated."""
        ### BEGIN SOLUTION
        rows = rng.integers(min(self.added, self.capacity), size=size)
        columns = self.states, self.actions, self.rewards, self.next_states, self.terminated
        return [column[rows] for column in columns]
        ### END SOLUTION


# %%
vl.check("9.5", ReplayBuffer)

# %% [markdown]
# **Predict.** We put the ten episodes of Boyan's chain into your buffer, and replay them thousands
# of times. Where will the weights end: at the true $(-24, -16, -8, 0)$, or somewhere else?

# %%
Buffer, whose = vl.yours("9.5", ReplayBuffer)
buffer, rng = Buffer(200, 4), np.random.default_rng(seed)
for stored in zip(xs, few.actions, few.rewards, xs_next, few.terminated, strict=True):
    buffer.add(*stored)

path = [w := np.zeros(4)]
for alpha in np.linspace(0.5, 0, 2000):
    x, _, reward, x_next, end = map(np.array, buffer.sample(32, rng))
    delta = reward + np.where(end, 0, x_next @ w) - x @ w
    path.append(w := w + alpha * delta @ x / 32)

fig, ax = vl.figure(size=(8.5, 3.4))
batch.weights(ax, path, solved, xlabel="mini-batches of 32", title=f"Replayed TD: {whose}")
vl.show(fig, alt="Four weights glide from zero to the dashed lines of LSTD's solution.")
falling = vl.Ramp(0.05, 0, over=5000, per="episode")
replayed = vl.replayed_td(few, triangles, alpha=falling, passes=5000, seed=seed)
assert np.allclose(replayed.weights, vl.lstd(few, triangles).weights, atol=0.01)

# %% [markdown]
# They end at LSTD's answer *for those ten episodes*. Draw uniformly from $n$ stored steps, and the
# expected update (9.6) is
#
# $$\frac{\alpha}{n} \sum_t \delta_t x_t = \frac{\alpha}{n}\,(b - Aw)$$
#
# It vanishes where $Aw = b$. So if replay settles, it has solved (9.2) with $\eta = 0$, slowly
# but with no matrix. It draws out what the data hold, and can add nothing to them.

# %%
vl.explore("replay passes")

# %% [markdown]
# **Try this.** A *pass* uses every stored step once.
# - Press play. One curve keeps falling, and the other levels off. What sets that level?
# - Choose *More data*. The dashed line on the right drops. Could more passes have done that?
# - Choose *Restless*. Find two different cures for the jitter. What does each cost?

# %% [markdown] tags=["for-9.6"]
# ## 6 · Any regressor will do
#
# A **regressor** is anything that fits a function to a batch of examples. The regression tree of
# [notebook 02](02_tabular_vs_parametric.ipynb) is one, though it has no gradient to follow. To use
# one, we turn control into a series of fits.
#
# **Fitted Q-iteration** starts with $\hat q_0 = 0$. Iteration $k + 1$ first computes a target for
# every stored step:
#
# $$U_t = R_{t+1} + \gamma \max_a \hat q_k(S_{t+1}, a) \tag{9.7}$$
#
# If the step terminated, $U_t = R_{t+1}$. Then, for each action, it fits a new model to the states
# where that action was taken, and their targets. These models are $\hat q_{k+1}$. Each iteration
# looks one step further ahead: it is value iteration, on samples.

# %% [markdown]
# ### Exercise 9.6 · Fitted Q-iteration with trees · 12 min
#
# `fit(states, targets)` trains a regressor, and returns a function from an array of states to their
# predicted values. Return a list of those functions, one for each action, after `iterations` rounds
# of fitting. Actions count from 0, and each occurs in the data.
#
# By hand first: every step pays −1, and $\gamma = 1$. State 1 leads to 2, 2 to 3, and 3 to the end.
# Their targets are $(-1, -1, -1)$ in the first round, $(-2, -2, -1)$ in the second, and
# $(-3, -2, -1)$ ever after.


# %%
def fitted_q(fit, states, actions, rewards, next_states, terminated, gamma, iterations):
    """Return a list of functions: entry a maps states to q̂(states, a). Change no argument."""
    ### BEGIN SOLUTION
    targets, groups = rewards, [actions == a for a in range(actions.max() + 1)]
    for _ in range(iterations):
        models = [fit(states[rows], targets[rows]) for rows in groups]
        q_next = np.column_stack([model(next_states) for model in models])
        targets = rewards + gamma * q_next.max(axis=1) * ~terminated
    return models
    ### END SOLUTION


# %%
vl.check("9.6", fitted_q)

# %% [markdown]
# Back to the mountain car of [notebook 06](06_sarsa.ipynb). Random driving almost never reaches the
# flag, so its log would be useless. Instead we put the car in 5,000 random states, and try each
# action there. We hold the action for four steps, so that news travels four times as far in an
# iteration.
#
# Your regressor is the mean of three **extra trees**: regression trees that draw their candidate
# cuts at random.
#
# **Predict.** After 5 iterations, what is the largest number of steps to go that $\hat q$ can
# report?

# %%
iterate, whose = vl.yours("9.6", fitted_q)
car, grid = vl.MountainCar(), mountain_car.state_grid()
data = vl.Transitions.uniform(car, 5000, hold=4, seed=seed)
columns = data.states, data.actions, data.rewards, data.next_states, data.terminated
trees = vl.Tree(car, trees=3, seed=seed)

fig, axes = vl.figure(1, 3, size=(10.5, 3.3), sharey=True)
for ax, count in zip(axes, [5, 15, 35], strict=True):
    models = iterate(lambda s, U: trees.fit(s, U).predict, *columns, 1.0, count)
    to_go = -np.max([model(grid) for model in models], axis=0)
    image = mountain_car.plane(ax, to_go, vmin=0, vmax=120)
    ax.set_title(f"{count} iterations")
    ax.label_outer()
fig.colorbar(image, label="steps to go")
fig.suptitle(f"Fitted Q-iteration: {whose}")
vl.show(fig, alt="Known values spread out from the flag, until they form a spiral 110 steps high.")

# %% [markdown]
# Twenty, since each iteration looks four steps further. Everything further away is one flat plain,
# which shrinks as news spreads back from the flag. The spiral that Sarsa found by driving appears
# here without a single whole episode.
#
# Now the library runs 50 iterations, with ten trees, and with the kernel-weighted neighbours of
# [notebook 03](03_kernel_and_memory.ipynb).

# %%
regressors = {
    "Ten extra trees": vl.Tree(car, trees=10, seed=seed),
    "Kernel": vl.Memory(car, k=20, bandwidth=0.01),
}
fig, axes = vl.figure(1, 2, size=(10, 3.5))
for ax, (name, model) in zip(axes, regressors.items(), strict=True):
    fitted = vl.fitted_q_iteration(data, model, gamma=1.0, iterations=50)
    drives = vl.evaluate(car, fitted.policy, episodes=100, seed=seed).lengths
    mountain_car.policy_map(ax, fitted)
    ax.set_title(f"{name}: {drives.mean():.0f} steps, mean of 100 drives")
    assert drives.mean() < 110  # gymnasium's mark for a solved car
vl.show(fig, alt="Two similar policies: forward in the upper part of the plane, reverse below.")

# %% [markdown]
# Both solve the car. The kernel has a guarantee, too. Its prediction is an average of targets, with
# fixed, non-negative shares, so it never magnifies an error. Had we discounted, the iteration
# would be sure to converge. A model that extrapolates, even a straight line, has no such promise:
# exact fits diverged in [notebook 08](08_deadly_triad.ipynb).

# %% [markdown] tags=["for-9.7"]
# ## 7 · Deep Q-networks
#
# A **deep Q-network** (DQN) joins these ideas, with a neural network that maps a state to the
# values of all actions. It acts ε-greedily, and stores each step in a buffer. It learns from
# mini-batches, with targets from the *target network* $w^-$ of
# [notebook 08](08_deadly_triad.ipynb): a frozen copy of the weights, renewed now and then.
#
# $$U_i = R_i + \gamma \max_a \hat q(S'_i, a, w^-), \quad \text{or just } R_i \text{ if step } i \text{ terminated} \tag{9.8}$$
#
# $$w \leftarrow w + \frac{\alpha}{B} \sum_{i=1}^{B} \big[U_i - \hat q(S_i, A_i, w)\big]\, \nabla \hat q(S_i, A_i, w) \tag{9.9}$$
#
# The sum runs over the $B$ steps of a mini-batch, and all its terms use the same $w$.

# %% [markdown]
# ### Exercise 9.7 · DQN's mini-batch targets · 12 min
#
# A linear $\hat q = w_a \cdot x$ stands in for the network. Its gradient is $x$, in row $a$ of `w`.
#
# - `dqn_targets` returns (9.8) for each row of a mini-batch.
# - `dqn_updates` applies (9.9) for each mini-batch in turn. It renews $w^-$ just before updates
#   number 0, `period`, 2 × `period`, and so on. It is handed a working `dqn_targets`, as `targets`.
#
# By hand first: two steps pay 1, and the second terminates. The frozen next values are $(2, 6)$ and
# $(8, 4)$. With $\gamma = 0.5$, the targets are 4 and 1. If both took action 0, at $x = (1, 0)$ and
# $(1, 1)$, then $\alpha = 0.5$ moves that row from zero to $(1.25,\ 0.25)$.


# %%
def dqn_targets(frozen, rewards, xs_next, terminated, gamma):
    """Return a target for each step. `frozen` has the shape (actions, features)."""
    ### BEGIN SOLUTION
    best = (xs_next @ frozen.T).max(axis=1)
    return rewards + gamma * best * ~terminated
    ### END SOLUTION


def dqn_updates(w, batches, targets, alpha, gamma, period):
    """Return the last weights. Leave the array `w` itself as it was.

    Each of `batches` is a tuple of arrays: (xs, actions, rewards, xs_next, terminated).
    """
    ### BEGIN SOLUTION
    w = w.copy()
    for k, (xs, actions, rewards, xs_next, terminated) in enumerate(batches):
        if k % period == 0:
            frozen = w.copy()
        U = targets(frozen, rewards, xs_next, terminated, gamma)
        errors = U - (w[actions] * xs).sum(axis=1)
        for x, action, error in zip(xs, actions, errors, strict=True):
            w[action] += alpha * error * x / len(xs)
    return w
    ### END SOLUTION


# %%
vl.check("9.7", dqn_targets, dqn_updates)

# %% [markdown]
# **Predict.** Your code learns a table for the four-state chain walk, from the random log. We renew
# the frozen copy every 40 updates. What shape will the learning curve have?

# %%
targets, updates, whose = vl.yours("9.7", dqn_targets, dqn_updates)
table = vl.Table(chain)
parts = table(log.states), log.actions, log.rewards, table(log.next_states), log.terminated
batches = [tuple(part[rows] for part in parts) for rows in rng.integers(1000, size=(240, 32))]
counts = range(0, 241, 4)
settings = 1.5, 0.9, 40  # α, γ and the period
learned = [updates(np.zeros((2, 4)), batches[:n], targets, *settings)[1][1] for n in counts]
q = [np.zeros((4, 2))]
for _ in range(6):
    q.append(chain.lookahead(q[-1].max(axis=1), 0.9))  # one sweep of value iteration

fig, ax = vl.figure(size=(7.5, 3.4))
ax.plot(counts, learned, color=plots.COLOURS["DQN"], label=whose)
ax.step(range(0, 241, 40), np.array(q)[:, 1, 1], label="exact value iteration", **plots.EXACT)
ax.set(xlabel="updates", ylabel="q̂(state 2, right)", title="A new frozen copy every 40 updates")
ax.legend(loc="upper left")
vl.show(fig, alt="The value climbs six stairs, each as high as one sweep of value iteration.")

# %% [markdown]
# A staircase. While $w^-$ stands still, DQN is solving an ordinary regression problem, and each new
# copy starts the next. It is fitted Q-iteration, with the fitting done a little at a time.

# %% [markdown]
# ### A real network
#
# In gymnasium's *CartPole*, you push a cart left or right to keep a pole upright. Each step pays 1,
# and a mean return of 475 counts as solved. Episodes are truncated at 500 steps, so the last target
# still bootstraps, as in notebook 06.
#
# The network has two hidden layers of 64 units. It starts to learn once 1,000 steps are stored, and
# takes the update (9.9), with $B = 64$, by *Adam*, which gives each weight a step size of its own.
#
# Every 1,000 steps we test the greedy policy, and stop if it is perfect. Then we score it on new
# episodes.

# %%
pole = gymnasium.make("CartPole-v1")
network = vl.Network(pole, (64, 64))
fig, (left, right) = vl.figure(1, 2, size=(10, 3.3), width_ratios=[1, 2])
batch.cart_pole(left)
scores = []
for k, colour in enumerate(plots.shades(3)):
    run = vl.dqn(pole, network, gamma=0.99, steps=100_000, stop_at=500, seed=3 * seed + k)
    scores.append(vl.evaluate(pole, run.policy, episodes=100, seed=1000 + seed).returns.mean())
    label = f"run {k + 1}: final score {scores[-1]:.0f}"
    right.plot(run.validated_at, run.validation_returns, "o-", color=colour, label=label)
right.set(xlabel="step", ylabel="mean return in the test", title="Three runs of DQN", ylim=(0, 525))
right.locator_params(axis="x", nbins=5)
right.xaxis.set_major_formatter("{x:,g}")
right.legend(loc="upper left", bbox_to_anchor=(1, 1))
vl.show(fig, alt="A pole on a cart, and three uneven learning curves that each end at 500.")
assert np.median(scores) >= 475

# %% [markdown]
# Progress is far from steady, which is why we stop at a good test, and not after a fixed time.
#
# ### What does each part buy?
#
# Now we take the parts out, one at a time. Without replay, each update uses only the two newest
# steps, once. Without the target network, targets come from $w$ itself.
#
# We watch the score, and also the value of the upright, motionless pole. With $\gamma = 0.99$, no
# true value can exceed $1 + 0.99 + 0.99^2 + \dots = 100$.
#
# **Predict.** Which removal will show in the score, and which in the value?

# %%
variants = {
    "DQN": {},
    "no replay": {"replay": False},
    "no target network": {"target_network": False},
}
brief = {"steps": 5000, "validate_every": 500, "validation_episodes": 3, "record_every": 500}
score, value = {}, {}
for name, change in variants.items():
    runs = [vl.dqn(pole, network, seed=10 * seed + k, **brief, **change) for k in range(10)]
    score[name] = np.array([run.validation_returns for run in runs])
    value[name] = np.array([[run.at(k).v(np.zeros(4)) for k in range(1, 11)] for run in runs])

fig, axes = vl.figure(1, 2, size=(10.5, 3.7))
batch.ablation(axes, runs[0].validated_at, score, value)
vl.show(fig, alt="Without replay the score lags. Without a target network the value passes 1,000.")
assert np.median(score["DQN"].mean(axis=1)) > 1.3 * np.median(score["no replay"].mean(axis=1))
assert np.median(value["DQN"][:, -1]) < 100 < np.median(value["no target network"][:, -1])

# %% [markdown]
# Replay buys speed: each step is used many times, and each update averages 64 of them. The target
# network buys restraint. Without it, the network chases its own rising targets, far beyond any
# possible return. With it, the value climbs by about 1 for each copy, and is still far too low when
# these short runs end.
#
# Yet the agent with absurd values scores well. CartPole forgives a lot: given time, and stopped at
# a good moment, all three variants balance the pole. A good score does not show that the values are
# right.

# %% [markdown]
# ### Replay is off-policy
#
# It is tempting to think that replay makes learning safe, since it looks like supervised learning.
# But a buffer holds the steps of *older* policies. Their states are not those that today's policy
# visits, and their next actions are not the ones it would take. That is why LSPI, fitted Q and DQN
# all supply the next action themselves.
#
# So all three approximate, bootstrap and learn off-policy: the whole deadly triad of notebook 08.

# %% [markdown]
# ## 8 · Choosing a method
#
# First, how will you hold the values?
#
# | If you have | Start with | Notebook |
# |---|---|---|
# | Few states, each visited often | A table | [01](01_scaling.ipynb) |
# | A few continuous dimensions | Tiles or a Fourier basis | [02](02_tabular_vs_parametric.ipynb) |
# | Few dimensions, and scarce data | Neighbours or trees | [03](03_kernel_and_memory.ipynb), 09 |
# | Many dimensions, and no good features | A network | [04](04_gradient_descent.ipynb), 09 |

# %% [markdown]
# Second, what will you aim at?
#
# | If | Use | Notebook |
# |---|---|---|
# | Episodes are short, and you want the best fit | Monte Carlo | [04](04_gradient_descent.ipynb) |
# | You must learn as you go | TD(λ) | [05](05_td_fixed_point.ipynb) |
# | You must also choose the actions | Sarsa(λ) | [06](06_sarsa.ipynb) |
# | The task never ends | Differential Sarsa | [07](07_differential_sarsa.ipynb) |
# | You evaluate one policy from another's steps | TDC or emphatic TD | [08](08_deadly_triad.ipynb) |

# %% [markdown]
# Third, which is scarcer: samples or computing time?
#
# | If | Use | Work, with $d$ weights | Beware of |
# |---|---|---|---|
# | Samples are cheap | TD, Sarsa | $d$ a step | The step size |
# | They are costly, with few linear features | LSTD, LSPI | $d^2$ a step, $d^3$ a solve | Too few samples for $d$ |
# | You have only a log | LSPI, fitted Q | A fit an iteration | What the log leaves out |
# | You need a network | DQN | $Bd$ an update | The triad |
#
# Whatever you choose, try it first on a problem small enough to solve exactly, and on many seeds.

# %% [markdown]
# ## Takeaways
#
# - Batch methods spend computing time and memory to save samples.
# - LSTD solves $Aw = b$, so that TD's updates cancel. It does not minimise the squared TD error.
# - Recursive LSTD is TD with a matrix for a step size. Replay approaches the same weights with no
#   matrix.
# - LSPI and fitted Q find a policy from a fixed log, if it covers the states and actions that
#   matter.
# - DQN is fitted Q-iteration in small updates, on a log that keeps growing. It is off-policy, so
#   watch its values as well as its score.

# %% [markdown]
# ## Questions
#
# <details><summary><b>LSTD never forgets. When is that a fault?</b></summary>
#
# When the policy or the world changes. Old steps count in $A$ and $b$ in full, while TD with
# a constant step size lets them fade.
# </details>
#
# <details><summary><b>Why not store each step's target in the buffer, to save computing it again?</b></summary>
#
# It would be frozen at what the agent believed then. Replay carries news backwards only because old
# steps get new targets.
# </details>
#
# <details><summary><b>Could you replay Sarsa's (S, A, R, S′, A′) to evaluate today's policy?</b></summary>
#
# No. The stored $A'$ was chosen by an older policy, so you would learn the values of a mixture of
# past policies.
# </details>
#
# <details><summary><b>An action was never tried in some region of the log. What does fitted Q believe about it?</b></summary>
#
# Whatever the regressor guesses from elsewhere. If the guess is too high, the max picks it and
# passes it on, and no new step ever corrects it.
# </details>

# %% [markdown]
# ## Reading
#
# - Sutton and Barto, *Reinforcement Learning: An Introduction*, 2nd edition (2018): Sections 9.8
#   and 16.5.
# - Boyan, *Technical Update: Least-Squares Temporal Difference Learning* (2002).
# - Lagoudakis and Parr, *Least-Squares Policy Iteration* (2003).
# - Ernst, Geurts and Wehenkel, *Tree-Based Batch Mode Reinforcement Learning* (2005).
# - Mnih and others, *Human-level control through deep reinforcement learning* (2015).
#
# **Next:** the course ends here. We [began](01_scaling.ipynb) with a table too large to fill. Now
# take a gymnasium environment with discrete actions, ask the three questions above, and see how far
# a few shared weights will go.
