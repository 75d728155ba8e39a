# %% [markdown]
# # 05 · The TD fixed point: where does TD end up?
#
# Hand Monte Carlo the best weights there are, and it stays near them. Hand the same weights to
# temporal-difference learning (TD), and it **walks away**, to a place twice as far from the truth. Every run
# goes to the same place. Where is it, and why there?
#
# By the end you will be able to work out that place before taking a single step, watch your own
# learner arrive at it, and move it with one dial, λ.
#
# *About 90 minutes. Stuck on an exercise? Run `vl.hint("5.1")`, up to three times.*

# %% tags=["setup"]
import numpy as np
import valuelab as vl
from valuelab import plots
from valuelab.plots import fixed_point as draw
from valuelab.plots.walk import diagram

seed = vl.course_seed()

# %%
walk = vl.RandomWalk(states=1000, jump=100)
groups = vl.Aggregation(walk, groups=10)
best = vl.exact.best_weights(walk, groups)

settings = {"weights": best, "episodes": 30_000, "record_every": 500, "runs": 10, "seed": seed}
settings["measure"] = lambda run: vl.exact.rms_error(walk, groups, run.snapshots)
[td] = vl.sweep({"TD": vl.semi_gradient_td}, walk, groups, alpha=5e-4, **settings)
[mc] = vl.sweep({"Monte Carlo": vl.gradient_mc}, walk, groups, alpha=5e-5, **settings)

fig, (left, right) = vl.figure(1, 2, size=(10.5, 3.5))
diagram(left, walk)
left.set_title("The random walk")
right.axhline(vl.exact.rms_error(walk, groups, best), label="best fit", **plots.EXACT)
vl.plot([td, mc], right, ylabel="√VE", ylim=(0.04, 0.13), title="TD leaves the best weights")
right.locator_params(axis="x", nbins=4)
right.xaxis.set_major_formatter("{x:,g}")
vl.show(fig, alt="A walk on 1,000 states. TD's error doubles from 0.054; Monte Carlo's stays low.")
assert td.mean[-1] > 0.1 and mc.mean[-1] < 0.07

# %% [markdown]
# This is the random walk again, with $\gamma = 1$, and one weight for each of ten groups of 100 states. (Monte Carlo, being
# noisier, took smaller steps than TD.)
#
# Both learners use the rule (4.5) of [notebook 04](04_gradient_descent.ipynb), which moves an estimate towards a target $U_t$:
#
# $$w \leftarrow w + \alpha\,\big[U_t - \hat v(S_t,w)\big]\,\nabla\hat v(S_t,w)$$
#
# With Monte Carlo's unbiased target, that rule descends the value error VE. With a bootstrapped target, we saw dynamic
# programming stop at twice the least √VE. TD is heading for the very same place.

# %% [markdown] tags=["for-5.1", "for-5.2", "for-5.3", "for-5.6", "for-5.7"]
# ## 1 · Half a gradient
#
# Our values are linear: $\hat v(s,w) = w \cdot x(s)$, so the gradient is the feature vector $x(s)$. Write $x$ and $x'$
# for the features before and after a step, and $R$ for its reward.
#
# TD's target is $R + \gamma\, w \cdot x'$. It bootstraps: it uses our own estimate of the rest. A terminal state
# is worth 0. Target minus estimate is the **TD error** $\delta$, and the rule is
#
# $$\delta = R + \gamma\, w \cdot x' - w \cdot x, \qquad w \leftarrow w + \alpha\,\delta\,x \tag{5.1}$$
#
# The target depends on $w$ too, and (5.1) ignores that. Hence its name, **semi-gradient TD(0)**. The 0 is for
# a setting, λ, that we turn up later.

# %% [markdown]
# ### Exercise 5.1 · One step of semi-gradient TD(0) · 5 min
#
# Move $w$ towards the target $R + \gamma\,\hat v(S', w)$, treating the target as a constant. Leave the array `w` itself
# as it was.
#
# By hand first: $w=(1,2)$, $x=(1,0.5)$, $x'=(0.25,1)$, $R=1$, $\gamma=0.9$ and $\alpha=0.1$ give
# $\delta=1.025$ and $w=(1.1025, 2.05125)$.


# %%
def td_update(w, x, reward, x_next, terminated, alpha, gamma):
    """Return the new weights. If `terminated`, there is no next value."""
    ### BEGIN SOLUTION
    target = reward if terminated else reward + gamma * w @ x_next
    return w + alpha * (target - w @ x) * x
    ### END SOLUTION


# %%
vl.check("5.1", td_update)

# %% [markdown]
# **Predict.** Your update now learns from 4,000 episodes, starting at $w = 0$, with a step size that falls to zero.
# Will its staircase of values be steeper than the best fit, or flatter?


# %%
def learn(update, steps, features, alpha):
    """Run `update` along recorded steps, with γ = 1 and a step size that falls from `alpha`."""
    w, sizes = np.zeros(features.size), np.linspace(alpha, 0, len(steps))
    rows = features(steps.states), steps.rewards, features(steps.next_states), steps.terminated
    with np.errstate(all="ignore"):  # a wrong update may overflow
        for x, reward, x_next, terminated, size in zip(*rows, sizes, strict=True):
            w = np.asarray(update(w, x, reward, x_next, terminated, size, 1.0))
    return w


# %%
your_td, learner_label = vl.yours("5.1", td_update)
steps = vl.collect(walk, episodes=4000, seed=seed)
learned = learn(your_td, steps, groups, alpha=0.02)

fig, ax = vl.figure()
draw.walk_values(ax, walk, "TD's values after 4,000 episodes")
draw.staircase(ax, walk, best, label="best fit", **plots.EXACT)
draw.staircase(ax, walk, learned, label=learner_label, color=plots.BLUE)
ax.legend(loc="upper left")
vl.show(fig, alt="The best staircase straddles the true values. TD's staircase is flatter.")

# %% [markdown]
# Flatter, and more data will not cure it. Keep that staircase in mind: we are going to predict each of its ten
# stairs with no data at all.

# %% [markdown]
# ## 2 · The average step
#
# Ten weights are hard to draw, so take a smaller problem: a loop of three states, which never ends. We give it two
# weights, and $\gamma = 0.8$.
#
# Every step from state 0 pays 3. Half of those steps stay in state 0, so it is visited twice as often as each
# other state: $\mu = (0.5,\ 0.25,\ 0.25)$.

# %%
P = np.array([[0.5, 0.5, 0], [0, 0, 1], [1, 0, 0]])  # P[s, s′], the chance of that step
r = np.array([3.0, 0, 0])  # the expected reward of a step from s
X = np.array([[1.0, 0], [0, 1], [1, 1]])  # row s is x(s)
mu = np.array([0.5, 0.25, 0.25])
loop = vl.FiniteProblem(P, r, start=mu)
pair = vl.CustomFeatures(loop, X)

fig, ax = vl.figure(size=(7.5, 2.6))
draw.loop(ax)
vl.show(fig, alt="State 0 leads to itself or to 1, paying 3. State 1 leads to 2, and 2 to 0.")

# %% [markdown] tags=["for-5.2", "for-5.3"]
# ### Two constants
#
# One step is random, so ask where it goes *on average*. First gather the terms of $\delta\,x$ that hold $w$:
#
# $$\delta\,x = \big[R - (x - \gamma x')^\top w\big]\,x = R\,x - x\,(x - \gamma x')^\top w$$
#
# A column times a row is an **outer product**, a matrix: $x\,x'^\top$ has the entries $x_i\,x'_j$. Now hold $w$ still, draw the state
# by its share $\mu(s)$ of the visits, and average over the step that follows:
#
# $$\mathbb E[\alpha\,\delta\,x] = \alpha\,(b - Aw), \qquad A = \mathbb E\big[x\,(x - \gamma x')^\top\big], \quad b = \mathbb E[R\,x] \tag{5.2}$$
#
# Neither the matrix $A$ nor the vector $b$ depends on $w$. (The letter $A$ also stands for an action, as in $A_t$. Both uses
# are Sutton and Barto's, so we keep them.)

# %% [markdown] tags=["for-5.2"]
# With a model, those averages are sums over states. Let $P(s,s')$ be the chance of stepping from $s$ to $s'$, and $r(s)$
# the expected reward. The expected next features are $\bar x'(s) = \sum_{s'} P(s,s')\,x(s')$. So
#
# $$A = \sum_s \mu(s)\;x(s)\,\big(x(s) - \gamma\,\bar x'(s)\big)^\top, \qquad b = \sum_s \mu(s)\,r(s)\,x(s) \tag{5.3}$$
#
# A terminal state is worth 0 whatever the weights are. So its features count as zeros.

# %% [markdown]
# Here is (5.3) by hand, for the loop with $\gamma = 0.8$:
#
# | $s$ | $\mu$ | $x$ | $\bar x'$ | $x - \gamma\bar x'$ |
# |---|---|---|---|---|
# | 0 | 0.5 | (1, 0) | (0.5, 0.5) | (0.6, −0.4) |
# | 1 | 0.25 | (0, 1) | (1, 1) | (−0.8, 0.2) |
# | 2 | 0.25 | (1, 1) | (1, 0) | (0.2, 1) |
#
# The top left entry of $A$ is $0.5 \cdot 1 \cdot 0.6 + 0 + 0.25 \cdot 1 \cdot 0.2 = 0.35$. Work out one more entry, and compare:
#
# $$A = \begin{pmatrix} 0.35 & 0.05 \\ -0.15 & 0.3 \end{pmatrix}, \qquad b = \begin{pmatrix} 1.5 \\ 0 \end{pmatrix}$$

# %% [markdown]
# ### Exercise 5.2 · A and b from a model · 10 min
#
# Compute (5.3), with loops or with matrices. Row `s` of `X` is $x(s)$, and `P[s, s2]` is the chance of stepping from `s`
# to `s2`. The arrays `r`, `mu` and `terminal` have an entry for each state.
#
# Where `terminal` is true, `mu` is 0, but the row of `X` may hold anything. Leave the arguments as they were.


# %%
def td_system(X, P, r, mu, terminal, gamma):
    """Return the matrix A and the vector b."""
    ### BEGIN SOLUTION
    X_next = P @ (X * ~terminal[:, None])
    weighted = X.T * mu
    return weighted @ (X - gamma * X_next), weighted @ r
    ### END SOLUTION


# %%
vl.check("5.2", td_system)

# %% [markdown]
# Your $A$ and $b$ make a forecast: repeat $w \leftarrow w + \alpha\,(b - Aw)$, with nothing random in it. Real TD sees
# neither $A$ nor $b$, only one step at a time. Do they agree?

# %%
your_system, whose = vl.yours("5.2", td_system)
A, b = map(np.asarray, your_system(X, P, r, mu, loop.terminal, 0.8))
path = [np.zeros(2)]
for _ in range(1000):
    path.append(path[-1] + 0.02 * (b - A @ path[-1]))

settings = {"alpha": 0.02, "gamma": 0.8, "steps": 1000, "record_every": 10, "seed": seed}
[runs] = vl.sweep(vl.semi_gradient_td, loop, pair, measure=lambda run: run.snapshots, **settings)
fig, ax = vl.figure(size=(7.5, 3.5))
for i, name in enumerate(["w₁", "w₂"]):
    plots.band(ax, runs.x, runs.values[:, :, i], None if i else "TD", color=plots.BLUE, linewidth=4)
    ax.text(1010, runs.mean[-1, i], name, va="center")
ax.plot(path, label=[f"forecast by {whose}", None], **plots.EXACT)
ax.set(xlabel="step", ylabel="weight", ylim=(-1.5, 4.5), title="TD on the loop, and its forecast")
ax.xaxis.set_major_formatter("{x:,g}")
ax.legend(title="mean of 30 runs, 95% interval", loc="lower right")
vl.show(fig, alt="The two weights rise to 4 and 2, right along the dashed forecast.")
assert abs(runs.mean[-30:].mean(axis=0) - [4, 2]).max() < 0.15

# %% [markdown]
# They do. With a small step size, $w$ hardly moves while the states come and go, so it feels only their average.
#
# The explorer draws the average step, also called the **expected update**, as an arrow at every $w$. The star marks the *fixed point*, where the arrows vanish.

# %%
vl.explore("expected update")

# %% [markdown]
# **Try this.**
# - Move the start around. Do the paths ever settle anywhere else?
# - Choose *Large steps*. The expected path still settles. Why do the sampled ones not?
# - Choose *No bootstrapping*. With $\gamma = 0$ the target holds no estimate. Where is the best fit now?

# %% [markdown] tags=["for-5.3"]
# ## 3 · The fixed point
#
# Learning can rest only where the average step is zero, $b - Aw = 0$. That place is the **TD fixed point**:
#
# $$w_{TD} = A^{-1} b \tag{5.4}$$
#
# It need not be the best fit, but it cannot be too far off. Suppose that the problem never ends, that $\gamma < 1$, and that states are updated as often as they are visited. Then
#
# $$\mathrm{VE}(w_{TD}) \le \frac{1}{1-\gamma}\,\min_w \mathrm{VE}(w) \tag{5.5}$$
#
# Here the value error is $\mathrm{VE}(w) = \sum_s \mu(s)\,[v(s) - w \cdot x(s)]^2$, with no square root, and $v$ is short for $v_\pi$, the true values.

# %% [markdown]
# For the loop, $w_{TD} = (4, 2)$. Check it: $0.35 \cdot 4 + 0.05 \cdot 2 = 1.5$, and $-0.15 \cdot 4 + 0.3 \cdot 2 = 0$.
#
# The true values are $(8.72,\ 5.58,\ 6.98)$, and their best fit is elsewhere, at $w = (7.26,\ 2.65)$. TD's $\mathrm{VE}$ is 2.7 times the least, where (5.5) allows
# 5 times. We prove the bound in Section 4.

# %% [markdown]
# ### Exercise 5.3 · The fixed point and its error bound · 8 min
#
# Return (5.4), and the right side of (5.5). `np.linalg.solve` solves a linear system.
#
# For the bound you need the best fit. With a row of `X` for each state, and $\mu$ on the diagonal of a matrix $D$, it solves
# $X^\top D X\,w = X^\top D\,v$.
#
# By hand first: one feature that is always 1, $v = (0, 4)$ and $\mu = (0.75,\ 0.25)$. The best weight is 1, and its
# $\mathrm{VE}$ is 3. With $\gamma = 0.5$ the bound is 6.


# %%
def fixed_point(A, b):
    """Return the weights at which TD's average step is zero."""
    ### BEGIN SOLUTION
    return np.linalg.solve(A, b)
    ### END SOLUTION


def error_bound(X, v, mu, gamma):
    """Return the most that the VE of those weights can be."""
    ### BEGIN SOLUTION
    weighted = X.T * mu
    w = np.linalg.solve(weighted @ X, weighted @ v)
    least = mu @ (v - X @ w) ** 2
    return least / (1 - gamma)
    ### END SOLUTION


# %%
vl.check("5.3", fixed_point, error_bound)

# %% [markdown]
# Back to the walk. Your `td_system` boils its million transition probabilities down to a 10 × 10 matrix, and your `fixed_point` solves the system.
# Neither has seen the episodes that your `td_update` learned from.

# %%
your_solver, your_bound, whose = vl.yours("5.3", fixed_point, error_bound)
moves, rewards = vl.exact.model(walk)  # it leaves out the steps that end an episode
visits = vl.exact.on_policy_distribution(walk)
A, b = your_system(groups(walk.observations), moves.toarray(), rewards, visits, walk.terminal, 1.0)
A, b = np.asarray(A), np.asarray(b)
with np.errstate(all="ignore"):  # a wrong answer may divide by zero
    predicted = your_solver(A, b) if np.linalg.matrix_rank(A) == 10 else np.full(10, np.nan)

fig, ax = vl.figure()
draw.walk_values(ax, walk, "Learned from samples, and computed from the model")
draw.staircase(ax, walk, learned, label=f"learned by {learner_label}", linewidth=5, alpha=0.6)
draw.staircase(ax, walk, predicted, label=f"computed by {whose}", **plots.EXACT)
ax.legend(loc="upper left")
vl.show(fig, alt="The dashed, computed staircase lies along the learned one.")

w_td = vl.exact.td_fixed_point(walk, groups)
print("TD fixed point:", w_td.round(2) + 0.0)
print("√VE of it, and of the best fit:", vl.exact.rms_error(walk, groups, [w_td, best]).round(4))

# %% [markdown]
# That is the place where every run was heading. The gap that remains is the noise of 4,000 episodes.
#
# The stairs are lopsided, from −0.69 to +0.73. That is no bug: every episode starts in state 500, at the very edge of the
# fifth group.

# %% [markdown]
# Why is TD's staircase flatter than the best fit? TD gives a walker who has just crossed into a group the value of a typical
# member of that group. So it learns the values of a *different* walk, whose walker forgets where in its group it stands.
#
# Visits thin out towards the ends, so a typical member of a group stands nearer its inner edge, and more often leaves inwards.
# The forgetful walker is therefore pulled towards the middle, and being near an end says less about how it will finish.

# %% [markdown]
# ### Why TD gets there
#
# The weights can rest at $w_{TD}$, but does learning lead them there from elsewhere? Let $e = w - w_{TD}$. Since $b = A w_{TD}$, the average step turns
# $e$ into $e - \alpha A e$, whose squared length is
#
# $$\|e\|^2 - 2\alpha\; e^\top\! A\,e + \alpha^2 \|Ae\|^2$$
#
# For a small $\alpha$ the last term is negligible. So the distance shrinks, provided that $e^\top\! A\,e > 0$ for every
# $e \ne 0$. Such a matrix is called **positive definite**. With one, the weights approach $w_{TD}$ from any start.

# %% [markdown]
# Is our $A$ positive definite? Put $y = e \cdot x$ and $y' = e \cdot x'$. By (5.2), and since $yy' \le \tfrac12(y^2 + y'^2)$,
#
# $$e^\top\! A\,e = \mathbb E[y^2] - \gamma\,\mathbb E[y\,y'] \;\ge\; \mathbb E[y^2] - \tfrac\gamma2\big(\mathbb E[y^2] + \mathbb E[y'^2]\big)$$
#
# Now the key fact. In the long run a state is entered as often as it is left, so if a state is drawn from $\mu$, the next one follows
# $\mu$ too. Then $\mathbb E[y'^2] = \mathbb E[y^2]$, and
#
# $$e^\top\! A\,e \ge (1-\gamma)\,\mathbb E[y^2] > 0$$
#
# The last step needs $\gamma < 1$, and that no feature is a combination of the others, so that $y$ is not always 0.

# %% [markdown]
# So with a Robbins–Monro schedule from [notebook 04](04_gradient_descent.ipynb), **linear TD converges**, provided that it is **on-policy**: it updates states as
# often as the policy visits them. A similar argument covers episodes with $\gamma = 1$. For a nonlinear $\hat v$ there is no
# constant $A$, and no such guarantee.
#
# **Predict.** We test the bound on 200 random problems, with six states, three features and various discounts. Is TD's
# error usually near the bound, or near the least?

# %%
rng, found = np.random.default_rng(seed), []
for gamma in rng.uniform(0.1, 0.95, 200):
    chain = vl.FiniteProblem(0.98 * rng.dirichlet([0.1] * 6, 6) + 0.02 / 6, rng.normal(size=6))
    features, v = rng.normal(size=(6, 3)), vl.exact.values(chain, gamma=gamma)
    solvers = vl.exact.td_fixed_point, vl.exact.best_weights
    both = [solve(chain, features, gamma=gamma) for solve in solvers]
    error, least = vl.exact.value_error(chain, features, both, gamma=gamma)
    assert error <= vl.exact.error_bound(chain, features, gamma=gamma)
    bound = your_bound(features, v, vl.exact.on_policy_distribution(chain), gamma)
    found.append((gamma, error / least, bound / least))

fig, ax = vl.figure(size=(7.5, 3.5))
draw.bounds(ax, *np.transpose(sorted(found)), label=f"bound by {whose}")
vl.show(fig, alt="Every problem's error lies between the least and the bound, which grows with γ.")

# %% [markdown]
# Usually near the least: the bound is safe, but loose. It grows without limit as $\gamma \to 1$, and **at $\gamma = 1$ it says nothing**.
# So it does not cover the walk.

# %% [markdown] tags=["for-5.4"]
# ## 4 · What TD is solving
#
# Think of a value function as one point, with a coordinate for each state. Measure squared lengths by
# $\|f\|_\mu^2 = \sum_s \mu(s)\,f(s)^2$. Stack the features as the rows of $X$. Then all the value functions that we can express,
# $\hat v = Xw$, form a **plane**.
#
# The **projection** $\Pi$ takes any point $f$ to the nearest one in the plane. What it drops is at right angles to every feature:
# $X^\top D\,(f - Xw) = 0$, where $D$ has $\mu$ on its diagonal. That is the equation of a best fit. Solve it for $w$, and multiply by $X$:
#
# $$\Pi = X\,(X^\top D X)^{-1} X^\top D \tag{5.6}$$
#
# The best fit to the true values $v$ is $\Pi v$.

# %% [markdown] tags=["for-5.4"]
# The **Bellman operator** $\mathcal{T}$ replaces each state's value by its expected TD target, as dynamic programming does. With the expected rewards $r$ and the
# transition matrix $P$, it is $\mathcal{T}\hat v = r + \gamma P\hat v$. Only the true values are left unchanged by it.
#
# So $\mathcal{T}\hat v - \hat v$ lists each state's expected TD error. Its squared length is the **Bellman error**, $\mathrm{BE}$.
# But $\mathcal{T}\hat v$ usually sticks out of the plane, where no weights can follow. The squared length of the part that they *can* follow is the
# **projected Bellman error**:
#
# $$\mathrm{PBE} = \big\|\,\Pi\,(\mathcal{T}\hat v - \hat v)\,\big\|_\mu^2 \tag{5.7}$$

# %% [markdown]
# In these matrices, (5.3) reads $A = X^\top D\,(X - \gamma PX)$ and $b = X^\top D\,r$. Therefore
#
# $$b - Aw = X^\top D\,(\mathcal{T}\hat v - \hat v)$$
#
# That is zero just when the expected TD errors are at right angles to the plane, so that $\mathrm{PBE} = 0$:
#
# $$\hat v_{TD} = \Pi \mathcal{T}\,\hat v_{TD} \tag{5.8}$$
#
# Monte Carlo projects the truth. **TD finds the point that is the projection of its own targets.**
#
# In the loop, $\hat v_{TD} = (4, 2, 6)$, and the expected TD errors are $(1.4,\ 2.8,\ -2.8)$. None is zero, but they cancel
# for each weight: $0.5 \cdot 1.4 - 0.25 \cdot 2.8 = 0$ for the first.

# %% [markdown]
# ### Exercise 5.4 · The projection, and the projected Bellman error · 8 min
#
# Return (5.6) and (5.7). The second function is given the values `v_hat` and a correct `Pi`. Take no square root.
#
# By hand first: one feature that is always 1, and $\mu = (0.75,\ 0.25)$. Both rows of $\Pi$ are $(0.75,\ 0.25)$: it takes the
# weighted mean. Expected TD errors of $(2, -2)$ project to $(1, 1)$, so $\mathrm{BE} = 4$ and $\mathrm{PBE} = 1$.


# %%
def projection(X, mu):
    """Return the matrix Π, with a row and a column for each state."""
    ### BEGIN SOLUTION
    weighted = X.T * mu
    return X @ np.linalg.solve(weighted @ X, weighted)
    ### END SOLUTION


def projected_bellman_error(v_hat, Pi, P, r, mu, gamma):
    """Return the PBE of the values `v_hat`."""
    ### BEGIN SOLUTION
    errors = r + gamma * P @ v_hat - v_hat
    return mu @ (Pi @ errors) ** 2
    ### END SOLUTION


# %%
vl.check("5.4", projection, projected_bellman_error)

# %% [markdown]
# We start TD at the loop's best fit, and draw its path over two maps of the weights: one of VE, and one of your PBE.

# %%
your_projection, your_pbe, whose = vl.yours("5.4", projection, projected_bellman_error)
Pi, start = np.asarray(your_projection(X, mu)), vl.exact.best_weights(loop, X, gamma=0.8)
settings = {"alpha": 0.005, "gamma": 0.8, "steps": 5000, "record_every": 20, "seed": seed}
run = vl.semi_gradient_td(loop, pair, weights=start, **settings)

fig, (left, right) = vl.figure(1, 2, size=(10, 3.8), sharey=True)
draw.bowl(left, lambda w: vl.exact.value_error(loop, X, w, gamma=0.8), run, "TD climbs the VE")
draw.bowl(right, lambda ws: [your_pbe(X @ w, Pi, P, r, mu, 0.8) for w in ws], run, f"PBE: {whose}")
vl.show(fig, alt="One TD run, on two maps. It leaves the bottom of VE for the bottom of PBE.")
assert vl.exact.projected_bellman_error(loop, X, [4, 2], gamma=0.8) < 1e-20

# %% [markdown]
# What looked like walking uphill is a trip to the bottom of a different bowl.
#
# It is a common misreading that linear TD finds the global minimum of $\mathrm{VE}$, since that bowl has only one. But TD is
# not descending that bowl. The explorer shows why it cannot stay at the bottom.

# %%
vl.explore("projection picture")

# %% [markdown]
# **Try this.**
# - Choose *Leave the best fit*, and press play. Each round applies $\mathcal{T}$, which leaves the plane, and then $\Pi$. Which error rises, and which
#   reaches zero?
# - At the fixed point, which way does the arrow of $\mathcal{T}$ point?
# - Choose *Truth in the plane*. How far apart are TD and the best fit now?

# %% [markdown]
# ### The bound, from the picture
#
# The points $v$, $\Pi v$ and $\hat v_{TD}$ make a right triangle. By Pythagoras,
#
# $$\mathrm{VE}(w_{TD}) = \min \mathrm{VE} + \|\Pi v - \hat v_{TD}\|_\mu^2$$
#
# To measure that last side, use $v = \mathcal{T}v$ and (5.8). The rewards cancel:
#
# $$\Pi v - \hat v_{TD} = \Pi \mathcal{T} v - \Pi \mathcal{T}\,\hat v_{TD} = \gamma\,\Pi P\,(v - \hat v_{TD})$$

# %% [markdown]
# A projection never lengthens a vector. Nor does $P$. It replaces each entry by an average over the next states, and the square of an average is at most the average of the squares.
# Since next states follow $\mu$ too, those squares average to the old squared length.
# So that side's squared length is at most $\gamma^2\,\mathrm{VE}(w_{TD})$. Put this into Pythagoras, and solve:
#
# $$\mathrm{VE}(w_{TD}) \le \frac{\min \mathrm{VE}}{1-\gamma^2} \le \frac{\min \mathrm{VE}}{1-\gamma}$$
#
# We have proved (5.5), and something sharper. The loop, at 2.72 times the least, nearly reaches $1/(1 - 0.8^2) = 2.78$.

# %% [markdown] tags=["for-5.5"]
# ## 5 · Trust the estimate less
#
# TD misses the best fit because its target is biased, by the estimate inside it. So take $n$ real rewards before using the estimate. This is the **n-step return**:
#
# $$G_t^{(n)} = R_{t+1} + \gamma R_{t+2} + \dots + \gamma^{n-1} R_{t+n} + \gamma^n\,\hat v(S_{t+n}, w) \tag{5.9}$$
#
# If the episode ends within those $n$ steps, the sum stops there and no estimate is added. So $n = 1$ gives TD(0)'s target,
# and a large $n$ gives the whole return, as in Monte Carlo.

# %% [markdown]
# **Predict.** Monte Carlo ends up in the better place. If you had only ten episodes, which $n$ would you choose, from 1 to 512?
#
# Here is Sutton and Barto's Figure 9.2. On the left, TD(0) runs for 100,000 episodes. On the right, n-step TD gets ten episodes and 20
# groups, and its error counts all states equally.

# %%
settings = {"alpha": 2e-4, "episodes": 100_000, "runs": 5, "seed": seed}
[long] = vl.sweep(vl.semi_gradient_td, walk, groups, measure=lambda run: run.weights, **settings)
assert abs(long.mean - w_td).max() < 0.03

twenty, alphas, errors = vl.Aggregation(walk, groups=20), {}, {}
settings = {"episodes": 10, "record_every": 1, "runs": 100, "seed": seed, "workers": 1}
settings["measure"] = lambda run: run.snapshots[1:]  # the weights after each episode
for n in [1, 2, 4, 8, 16, 32, 64, 128, 256, 512]:
    alphas[n] = min(1, 3 / n**0.5) * np.array([0.1, 0.25, 0.4, 0.6, 0.8, 1])
    curves = vl.sweep(vl.n_step_td, walk, twenty, n=n, alpha=alphas[n], **settings)
    weights = [curve.values for curve in curves]
    errors[n] = vl.exact.rms_error(walk, twenty, weights, weighting="uniform").mean(axis=2).T
lowest = {n: table.mean(axis=0).min() for n, table in errors.items()}
assert min(lowest, key=lowest.get) in (2, 4, 8) and lowest[4] < lowest[1] < lowest[512]

# %%
fig, (left, right) = vl.figure(1, 2, size=(10.5, 4.1))
draw.walk_values(left, walk, "In the end: TD(0) is at its fixed point")
plots.band(left, walk.observations, np.repeat(long.values, 100, axis=1), "TD(0)", linewidth=4)
draw.staircase(left, walk, w_td, label="exact fixed point", **plots.EXACT)
left.legend(title="mean of 5 runs, 95% interval", loc="upper left")
unlearned = vl.exact.rms_error(walk, twenty, np.zeros(20), weighting="uniform")
draw.early_errors(right, alphas, errors, unlearned)
vl.show(fig, alt="Left: TD's staircase is the exact one. Right: U-shaped errors, lowest at n = 4.")

# %% [markdown]
# About 4. With $n = 1$, news of a reward travels back only about one group an episode. With a large $n$, every state visited is
# told the same noisy outcome. Early on, that noise costs more than the bias does.

# %% [markdown] tags=["for-5.5"]
# ### Every n at once
#
# The **λ-return** averages all the n-step returns, with shares that shrink by a factor $\lambda$ and sum to 1:
#
# $$G_t^\lambda = (1-\lambda)\sum_{n=1}^\infty \lambda^{n-1}\,G_t^{(n)} \tag{5.10}$$
#
# At $\lambda = 0$ it is TD(0)'s target. As $\lambda \to 1$ it becomes the whole return.
#
# Each of those returns begins with $R_{t+1}$. Then the share $1-\lambda$ of them stops at an estimate, and the share $\lambda$ carries on in the same way:
#
# $$G_t^\lambda = R_{t+1} + \gamma\,\big[(1-\lambda)\,\hat v(S_{t+1}, w) + \lambda\,G_{t+1}^\lambda\big] \tag{5.11}$$
#
# On the last step, only the reward is left.

# %% [markdown]
# ### Exercise 5.5 · n-step returns and λ-returns · 12 min
#
# In step `t` of an episode, the state's estimate was `values[t]`, and the reward was `rewards[t]`, which is $R_{t+1}$. The arrays are equally
# long, and the last step terminates.
#
# By hand first: take the rewards $(1, 0, 2)$, the values $(1, 6, 4)$ and $\gamma = 0.5$. Then $G_0^{(1)} = 4$ and $G_0^{(2)} = 2$, and every longer return
# is 1.5. With $\lambda = 0.5$ these get the shares 0.5, 0.25 and 0.25, so $G_0^\lambda = 2.875$. The other two λ-returns are 1.5 and 2.


# %%
def n_step_return(rewards, values, t, n, gamma):
    """Return the n-step return from step t: one number."""
    ### BEGIN SOLUTION
    G = sum(gamma**k * reward for k, reward in enumerate(rewards[t : t + n]))
    if t + n < len(rewards):
        G += gamma**n * values[t + n]
    return G
    ### END SOLUTION


def lambda_returns(rewards, values, gamma, lam):
    """Return an array with the λ-return of every step. Leave the arguments as they were."""
    ### BEGIN SOLUTION
    returns = np.array(rewards, dtype=float)
    for t in reversed(range(len(rewards) - 1)):
        returns[t] += gamma * ((1 - lam) * values[t + 1] + lam * returns[t + 1])
    return returns
    ### END SOLUTION


# %%
vl.check("5.5", n_step_return, lambda_returns)

# %% [markdown]
# ### A sum of TD errors
#
# Hold $w$ still, and write $\hat v_t$ for $\hat v(S_t, w)$. Add two TD errors, the second discounted. The estimate between them cancels:
#
# $$\delta_t + \gamma\,\delta_{t+1} = (R_{t+1} + \gamma\hat v_{t+1} - \hat v_t) + \gamma\,(R_{t+2} + \gamma\hat v_{t+2} - \hat v_{t+1}) = G_t^{(2)} - \hat v_t$$
#
# Each further error cancels one more estimate. So, with $\delta = 0$ after the episode's end,
#
# $$G_t^{(n)} - \hat v_t = \delta_t + \gamma\,\delta_{t+1} + \dots + \gamma^{n-1}\,\delta_{t+n-1}$$

# %% [markdown]
# Now average over $n$, as in (5.10). The term $\gamma^k \delta_{t+k}$ appears in every return with $n > k$. Their shares add up to
# $(1-\lambda)(\lambda^k + \lambda^{k+1} + \dots) = \lambda^k$. So
#
# $$G_t^\lambda - \hat v_t = \sum_{k=0}^\infty (\gamma\lambda)^k\,\delta_{t+k} \tag{5.12}$$
#
# **With $w$ frozen, the λ-return's error is a fading sum of the TD errors to come.** In the exercise's example the TD errors are
# $(3, -4, -2)$ and $\gamma\lambda = 0.25$. Indeed $3 - 1 - 0.125 = 2.875 - 1$.
#
# Let us try it on your functions, along one episode of the walk.

# %%
your_n_step, your_lambda, whose = vl.yours("5.5", n_step_return, lambda_returns)
episode = vl.collect(walk, episodes=1, seed=seed)
xs, R, times = groups(episode.states), episode.rewards, range(len(episode))
values = xs @ w_td
deltas = R + np.append(values[1:], 0) - values
faded = np.array([0.9 ** np.arange(len(R) - t) @ deltas[t:] for t in times])

fig, (left, right) = vl.figure(1, 2, size=(10.5, 3.8), sharey=True)
for n, colour in zip([1, 16, 1000], plots.shades(3), strict=True):
    left.plot([your_n_step(R, values, t, n, 1.0) for t in times], color=colour, label=f"n = {n:,}")
right.plot(your_lambda(R, values, 1.0, 0.9), color=plots.GREEN, linewidth=4, label="λ-return")
right.plot(values + faded, label="v̂ + faded TD errors", **plots.EXACT)
for ax, title in [(left, "A larger n sees the end sooner"), (right, "λ = 0.9 blends them")]:
    ax.set(xlabel="step t", ylabel="target", ylim=(-1.1, 1.6), title=f"{title}\n{whose}")
    ax.legend(loc="upper left", ncols=3)
vl.show(fig, alt="Targets along an episode. The λ-return equals the estimate plus faded TD errors.")

# %% [markdown]
# ## 6 · Looking back instead
#
# Learning from the λ-return is the **forward view**: each state collects the TD errors to come, faded by $\gamma\lambda$ a step. Its drawback is
# that it must wait for the episode to end. To remove the wait, add up an episode's updates with $w$ frozen, and group the terms by error instead of by state. With $x_t = x(S_t)$, and $k$ now the time of the error:
#
# $$\sum_t x_t \sum_{k \ge t} (\gamma\lambda)^{k-t}\,\delta_k \;=\; \sum_k \delta_k \underbrace{\sum_{t \le k} (\gamma\lambda)^{k-t}\,x_t}_{z_k}$$
#
# The vector $z_k$ holds only the past. It is the **eligibility trace**, a fading memory of the features seen.

# %% [markdown] tags=["for-5.6"]
# ### TD(λ)
#
# The **backward view** pays out each error as it arrives, along a trace $z$ that fades by $\gamma\lambda$. Set $z = 0$ at the start of
# **every** episode. At each step, find $\delta$ as in (5.1), and then
#
# $$z \leftarrow \gamma\lambda\,z + x, \qquad w \leftarrow w + \alpha\,\delta\,z \tag{5.13}$$
#
# With $\lambda = 0$ the trace is just $x$, and we have TD(0).
#
# By hand: let $\gamma\lambda = 0.5$, $\alpha = 0.1$ and $w = 0$. A first step from $x = (1, 0)$ pays nothing, so $\delta = 0$. The last step,
# from $x = (0, 1)$, pays 1. Now $z = (0.5,\ 1)$, and $w$ becomes $(0.05,\ 0.1)$. TD(0) would have left the first weight at 0.

# %% [markdown]
# ### Exercise 5.6 · TD(λ) with a trace · 10 min
#
# Apply (5.13) to every step of some recorded episodes, in order. Each episode is a pair `(xs, rewards)`: in step `t` the features were
# `xs[t]`, and the reward was `rewards[t]`. Its last step terminates it.
#
# Each $\delta$ uses the weights as they are at that step.


# %%
def td_lambda(w, episodes, alpha, gamma, lam):
    """Return the weights after all the episodes. Leave the array `w` itself as it was."""
    ### BEGIN SOLUTION
    for xs, rewards in episodes:
        z = np.zeros(len(w))
        for t, x in enumerate(xs):
            ahead = w @ xs[t + 1] if t + 1 < len(xs) else 0.0
            delta = rewards[t] + gamma * ahead - w @ x
            z = gamma * lam * z + x
            w = w + alpha * delta * z
    return w
    ### END SOLUTION


# %%
vl.check("5.6", td_lambda)

# %% [markdown]
# With $w$ frozen, the two views make exactly the same total update, as the next cell confirms on our episode. A real learner
# moves $w$ during the episode, so they part as $\alpha$ grows.
#
# **True online TD(λ)** closes that gap, with small corrections to the trace and the update. At any $\alpha$, it gives the weights
# that we would get by redoing the forward view after every step, on the episode so far.

# %%
z, backward = np.zeros(10), np.zeros(10)
for x, delta in zip(xs, deltas, strict=True):
    z = 0.9 * z + x
    backward += delta * z
assert abs(backward - faded @ xs).max() < 1e-12

views = {
    "offline λ-return": vl.offline_lambda_return,  # the forward view
    "TD(λ)": vl.td_lambda,
    "true online TD(λ)": vl.true_online_td,
}
for name, view in views.items():  # the same episode, with steps so small that w is all but frozen
    run = view(walk, groups, alpha=1e-8, lam=0.9, weights=w_td, episodes=1, seed=seed)
    assert np.allclose((run.weights - w_td) / 1e-8, backward, atol=1e-3)
    print(f"{name} makes the same total update.")

# %% [markdown]
# So for a small $\alpha$, all three have the same average step. It is (5.2) again, with the trace in place of the first $x$:
#
# $$A = \mathbb E\big[z\,(x - \gamma x')^\top\big], \qquad b = \mathbb E[R\,z]$$
#
# Each $\lambda$ has a fixed point of its own. We will not prove it, but the factor in the bound (5.5) shrinks to $(1-\gamma\lambda)/(1-\gamma)$.
#
# **Predict.** Where is the fixed point for $\lambda = 1$?

# %%
your_traces, whose = vl.yours("5.6", td_lambda)
cuts = np.flatnonzero(steps.terminated)[:-1] + 1
pieces = np.split(groups(steps.states), cuts), np.split(steps.rewards, cuts)
episodes = list(zip(*pieces, strict=True))  # the 4,000 episodes that your `td_update` learned from
reached = {}
for lam in (0.4, 0.8):
    w = np.zeros(10)
    sizes = np.linspace(0.02, 0.0005, 40) * (1 - lam)  # a longer trace needs smaller steps
    for k, alpha in enumerate(sizes):
        with np.errstate(all="ignore"):
            w = np.asarray(your_traces(w, episodes[100 * k : 100 * k + 100], alpha, 1.0, lam))
    reached[lam] = w

# %%
lams, ends = [0.0, 0.4, 0.8, 1.0], {}
settings = {"episodes": 4000, "runs": 10, "seed": seed, "measure": lambda run: run.weights}
for lam in lams:
    alpha = vl.Ramp(0.02 * (1.1 - lam), 0, over=4000, per="episode")
    for curve in vl.sweep(views, walk, groups, lam=lam, alpha=alpha, **settings):
        ends.setdefault(curve.label, []).append(curve.values)
        miss = curve.mean - vl.exact.td_fixed_point(walk, groups, lam=lam)
        assert abs(miss).max() < 0.04 + 0.04 * lam  # a longer target is noisier

fig, (left, right) = vl.figure(1, 2, size=(10.5, 4))
draw.by_lambda(left, right, walk, groups, lams, ends, reached, whose)
vl.show(fig, alt="As λ rises to 1, the error falls to the least, and the ten weights spread out.")
assert np.allclose(vl.exact.td_fixed_point(walk, groups, lam=1.0), best)

# %% [markdown]
# At the best fit: TD(1) ends where Monte Carlo does. So $\lambda$ is a dial between the two places that this notebook began with.
#
# Yet after 4,000 episodes the learners with $\lambda = 1$ are still above their limit, because their targets are the noisiest. So the
# best $\lambda$ depends on how long you can wait.

# %%
vl.explore("between TD and Monte Carlo")

# %% [markdown]
# **Try this.**
# - Choose *Monte Carlo*. Its limit is the best of all. How close does it get in 200 episodes? Does a smaller α help?
# - Compare *Five steps* with λ = 0.8, whose returns also average five steps. How different are their limits?
# - Choose *Large steps*, and then switch to true online TD(λ). Which of the two survives?

# %% [markdown] tags=["for-5.7"]
# ## 7 · Why not the whole gradient?
#
# It is tempting to repair the semi-gradient, and make TD a true gradient descent on $\tfrac12\delta^2$. Both values in $\delta$ depend on $w$, and
# $\nabla\delta = \gamma x' - x$. So the **full-gradient** rule is
#
# $$w \leftarrow w + \alpha\,\delta\,(x - \gamma x') \tag{5.14}$$
#
# The new term, $-\alpha\,\delta\,\gamma x'$, is the part that (5.1) ignores. It moves the *next* state's value, so that the target comes to meet the
# estimate.

# %% [markdown]
# ### Exercise 5.7 · The full gradient · 5 min
#
# Apply (5.14) once. A terminal state's value is 0 whatever $w$ is, so it has no gradient either.
#
# By hand first: $w=(1,2)$, $x=(1,0.5)$, $x'=(0.25,1)$, $R=1$ and $\gamma=0.9$ give $\delta = 1.025$ and $x - \gamma x' = (0.775,\ -0.4)$.
# With $\alpha = 0.1$, $w$ becomes $(1.0794375,\ 1.959)$.


# %%
def full_gradient_update(w, x, reward, x_next, terminated, alpha, gamma):
    """Return the new weights. Leave the arguments as they were."""
    ### BEGIN SOLUTION
    discount = 0.0 if terminated else gamma
    delta = reward + discount * w @ x_next - w @ x
    return w + alpha * delta * (x - discount * x_next)
    ### END SOLUTION


# %%
vl.check("5.7", full_gradient_update)

# %% [markdown]
# Here is the easiest test that we can set. From a *fork*, a coin sends you to *win* or to *lose*. One more step ends the episode, and
# pays 1 from *win* or 0 from *lose*. The true values are 0.5, 1 and 0.
#
# **Predict.** Each state has a weight of its own, so nothing is approximated. Will both rules find the true values?

# %%
your_full, whose = vl.yours("5.7", full_gradient_update)
onwards = [[0, 0.5, 0.5, 0], [0, 0, 0, 1], [0, 0, 0, 1], [0, 0, 0, 1]]
fork = vl.FiniteProblem(onwards, [0, 1, 0, 0], start=0, terminal=[3])
table, tosses = vl.Table(fork), vl.collect(fork, episodes=5000, seed=seed)
semi, full = (learn(rule, tosses, table, alpha=0.02)[:3] for rule in (your_td, your_full))
exact = [vl.exact.td_fixed_point(fork, table)[:3], vl.exact.full_gradient_weights(fork, table)[:3]]
assert np.allclose(exact, [[0.5, 1, 0], [0.5, 0.75, 0.25]])

fig, (left, right) = vl.figure(1, 2, size=(10.5, 3.8), width_ratios=[1, 1.5])
draw.fork(left)
draw.fork_values(right, {f"semi: {learner_label}": semi, f"full: {whose}": full}, exact)
vl.show(fig, alt="The semi-gradient finds 0.5, 1 and 0; the full gradient 0.5, 0.75 and 0.25.")

# %% [markdown]
# The full gradient fails, even with a table. It does minimise the mean of $\delta^2$, but that is the wrong thing to want.
#
# The value $\hat v$ of *win* appears in two errors, equally often: $\hat v - 0.5$ on the way in, and $1 - \hat v$ on the way out. The sum of their squares is least
# at $\hat v = 0.75$. So *win* is marked down to make the coin toss less surprising. A value should depend on what follows a state, and never on what came
# before it.
#
# Every step of the walk is a toss, so there the full gradient does worse still:

# %%
w_full = vl.exact.full_gradient_weights(walk, groups)
run = vl.full_gradient_td(walk, groups, alpha=vl.Ramp(0.005, 0, 2e6), steps=2_000_000, seed=seed)
assert abs(run.weights - w_full).max() < 0.04
for name, w in {"best fit": best, "semi-gradient": w_td, "full gradient": w_full}.items():
    error = vl.exact.rms_error(walk, groups, w)
    surprise = vl.exact.mean_squared_td_error(walk, groups, w)
    print(f"{name:>13}:  √VE = {error:.4f},  mean of δ² = {surprise:.4f}")

# %% [markdown]
# ## Takeaways
#
# - Linear TD's average step is $\alpha\,(b - Aw)$. On-policy, it converges to $w_{TD} = A^{-1}b$.
# - That point has $\mathrm{PBE} = 0$. It is not the best fit, and the bound on its error needs $\gamma < 1$.
# - n-step returns and λ-returns trade bias for noise. At $\lambda = 1$ the fixed point is the best fit.
# - With $w$ frozen, the λ-return's error is $\sum_k (\gamma\lambda)^k \delta_{t+k}$. A trace pays it out without waiting.
# - Ignoring the target's gradient is no oversight. The full gradient solves the wrong problem.

# %% [markdown]
# ## Questions
#
# <details><summary><b>Is TD's average step the gradient of some other error, then?</b></summary>
#
# In general, no. If $b - Aw$ were $-\nabla f$ for some error $f$, then $A$ would hold the second derivatives of $f$, and would be symmetric. The loop's is not:
# $0.05 \ne -0.15$. TD ends at the bottom of $\mathrm{PBE}$ without following its gradient.
# </details>
#
# <details><summary><b>Where is the fixed point if the features can express the true values?</b></summary>
#
# At the true values. The least error is 0, so the bound is 0 too. That is why tabular TD has no lasting bias.
# </details>
#
# <details><summary><b>You halve α. Does the fixed point move?</b></summary>
#
# No: neither $A$ nor $b$ holds $\alpha$. Learning is slower, and jitters less around the same point.
# </details>
#
# <details><summary><b>You forget to reset the trace between episodes. What goes wrong?</b></summary>
#
# The last states of one episode get credit for the first errors of the next, which they did not lead to.
# </details>
#
# <details><summary><b>You update some states more often than the policy visits them. Which step of the convergence proof breaks?</b></summary>
#
# $\mathbb E[y'^2] = \mathbb E[y^2]$. Next states can now outweigh the updated ones, and $A$ need not be positive definite.
# [Notebook 08](08_deadly_triad.ipynb) shows the weights blowing up.
# </details>

# %% [markdown]
# ## Reading
#
# - Sutton and Barto, *Reinforcement Learning: An Introduction*, 2nd edition (2018): Sections 9.3, 9.4, 11.4, 11.5 and 12.1 to 12.5.
#   The fork is their Example 11.2.
# - Sutton, *Learning to Predict by the Methods of Temporal Differences* (1988).
# - Tsitsiklis and Van Roy, *An Analysis of Temporal-Difference Learning with Function Approximation* (1997).
#
# **Next:** so far we have only watched a policy. [Notebook 06](06_sarsa.ipynb) uses these updates to improve one.
