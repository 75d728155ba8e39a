# %% [markdown]
# # 08 · The deadly triad: when does it blow up?
#
# Here is an easy problem. It has seven states, and every reward is 0, so every value is 0. The
# features can express that exactly. Yet TD's error grows without limit, and a smaller step size
# only delays it. What went wrong?
#
# By the end you will be able to name the three ingredients of this failure, tell from one matrix
# whether it will happen, and write two methods that prevent it.
#
# *About 90 minutes. Stuck on an exercise? Run `vl.hint("8.1")`, up to three times.*

# %% tags=["setup"]
import itertools

import numpy as np
import valuelab as vl
from valuelab import plots
from valuelab.plots import counterexamples, triad

seed = vl.course_seed()

# %%
baird = vl.Baird()
X, first = baird.features, baird.first_weights
features = vl.CustomFeatures(baird, X)
policies = {"policy": baird.target, "behaviour": baird.behaviour}
task = policies | {"gamma": 0.99}

# %%
fig, (left, right) = vl.figure(1, 2, size=(10, 3.3))
for alpha, colour in zip([0.01, 0.003, 0.001], plots.shades(3)[::-1], strict=True):
    budget = {"steps": 10_000, "record_every": 10, "seed": seed, "warn": False}
    run = vl.off_policy_td(baird, features, alpha=alpha, weights=first, **budget, **task)
    errors = vl.exact.rms_error(baird, X, run.snapshots, **task)
    left.semilogy(run.recorded_at, errors, color=colour, label=f"α = {alpha}")
left.set(xlabel="step", ylabel="√VE", title="Three runs of TD: more data, more error")
left.xaxis.set_major_formatter("{x:,g}")
left.legend()
triad.circles(right)
vl.show(fig, alt="Errors soar at three step sizes. The triad's three circles overlap.")

# %% [markdown]
# ## 1 · Chasing your own tail
#
# Start with two states and one weight. The first state has the feature $x = 1$ and the second has
# $x = 2$, so their estimates are $w$ and $2w$. A step from the first to the second pays 0.
#
# Say $w = 10$. The step leads from a state worth 10 to one worth 20, so TD raises the first
# estimate. It can only do that by raising $w$.
#
# **Predict.** We repeat this one update, with $\gamma = 0.9$. Does the first estimate catch up with
# its target?

# %%
fig, ax = vl.figure(size=(6, 2.2))
counterexamples.doubling(ax)
ax.set_title("w → 2w: two states share one weight")
vl.show(fig, alt="A state worth w leads to one worth 2w, with no reward. The rest is unknown.")

# %% [markdown]
# ### Exercise 8.1 · w → 2w · 5 min
#
# Given a step from the feature $x$ to $x'$ with no reward, the
# [semi-gradient TD(0)](05_td_fixed_point.ipynb) update is
#
# $$\delta = \gamma\, w x' - w x, \qquad w \leftarrow w + \alpha\,\delta\, x \tag{8.1}$$
#
# Here `w`, `x` and `x_next` are plain numbers. Learn from the same step `times` times, and return
# the last $w$.
#
# By hand first: $w = 10$, $x = 1$, $x' = 2$, $\gamma = 0.9$ and $\alpha = 0.1$ give $\delta = 8$
# and $w = 10.8$. What is the next $\delta$?


# %%
def repeat_update(w, x, x_next, alpha, gamma, times):
    """Return the weight after `times` updates."""
    ### BEGIN SOLUTION
    for _ in range(times):
        delta = gamma * w * x_next - w * x
        w = w + alpha * delta * x
    return w
    ### END SOLUTION


# %%
vl.check("8.1", repeat_update)

# %%
repeat, whose = vl.yours("8.1", repeat_update)
counts = np.arange(21)
fig, ax = vl.figure(size=(7.5, 3.3))
for gamma, colour in zip([0.2, 0.5, 0.7, 0.9], plots.shades(4), strict=True):
    path = [repeat(10.0, 1.0, 2.0, 0.1, gamma, int(k)) for k in counts]
    ax.plot(counts, path, "o", color=colour, label=f"γ = {gamma}")
    (exact,) = ax.plot(counts, 10 * (1 + 0.1 * (2 * gamma - 1)) ** counts, **plots.EXACT)
exact.set_label("exact")
ax.set(xlabel="updates", ylabel="w", xticks=counts[::5], title=f"One step, repeated: {whose}")
ax.legend()
vl.show(fig, alt="w shrinks for γ = 0.2, stays at 10 for 0.5, and soars for 0.7 and 0.9.")

# %% [markdown]
# It never does. Whenever the estimate gains 1, its target gains $2\gamma = 1.8$, so the next
# $\delta$ is 8.64. Put $x = 1$ and $x' = 2$ into (8.1):
#
# $$w \leftarrow \big(1 + \alpha\,(2\gamma - 1)\big)\,w$$
#
# For $\gamma > \tfrac12$ the factor exceeds 1, *whatever* the positive step size. The weight
# **diverges**: it grows without limit.
#
# An agent that walked on would next update the second state, find that $2w$ was too much, and pull
# $w$ down. We skipped that update.

# %% [markdown]
# ### Three ingredients
#
# | Ingredient | Meaning | Its part in w → 2w | Why we want it |
# |---|---|---|---|
# | **Function approximation** | States share weights | Raising one estimate raises the next | Large problems |
# | **Bootstrapping** | Targets contain estimates, as in TD and dynamic programming (DP) | The next estimate is the target | Fast learning, from every step |
# | **Off-policy learning** | Updates are not spread as the evaluated policy's visits are | The next estimate is never corrected | Exploring; old data |
#
# Together they are the **deadly triad**. But would a real agent ever skip updates like that? It
# can, when it follows one policy and learns about another, as Q-learning did in notebook 06.

# %% [markdown] tags=["for-8.2", "for-8.3", "for-8.5", "for-8.6"]
# ## 2 · Learning about a policy that you do not follow
#
# An off-policy agent acts by a **behaviour policy** $b(a \mid s)$, and wants the values of a
# **target policy** $\pi(a \mid s)$. It corrects for the difference with the **importance ratio** of
# the action $A_t$ that it took:
#
# $$\rho_t = \frac{\pi(A_t \mid S_t)}{b(A_t \mid S_t)}$$
#
# Why does that work? Take any quantity $Y(a)$, and average $\rho Y$ over the behaviour's actions:
#
# $$\sum_a b(a \mid s)\,\frac{\pi(a \mid s)}{b(a \mid s)}\,Y(a) = \sum_a \pi(a \mid s)\,Y(a)$$
#
# That is its average under $\pi$, provided that the behaviour sometimes takes every action that
# $\pi$ does.

# %% [markdown] tags=["for-8.2", "for-8.3", "for-8.5", "for-8.6"]
# ### Off-policy TD
#
# Take for $Y$ the whole update of semi-gradient TD(0). With $\hat v(s,w) = w \cdot x(s)$, and
# writing $x$ and $x'$ for the features before and after a step,
#
# $$\delta = R + \gamma\, w \cdot x' - w \cdot x, \qquad w \leftarrow w + \alpha\,\rho\,\delta\, x \tag{8.2}$$
#
# If $\pi$ would never take the action, $\rho = 0$, and the step teaches nothing. These problems
# never end, so there is always a next value.

# %% [markdown]
# ### Exercise 8.2 · Importance ratios and off-policy TD · 7 min
#
# Apply (8.2) once. The arrays `pi` and `behaviour` hold $\pi(a \mid s)$ and $b(a \mid s)$ for each
# action, in the state that was left.
#
# By hand first: let $w = (1, 2)$, $x = (1, 0.5)$, $x' = (0.5, 1)$, $R = 1$ and $\gamma = 0.8$, so
# $\delta = 1$. If `pi` is $(0.2, 0.8)$ and `behaviour` is $(0.6, 0.4)$, action 1 has $\rho = 2$.
# Then $\alpha = 0.1$ gives $w = (1.2,\ 2.1)$.


# %%
def off_policy_update(w, x, action, reward, x_next, pi, behaviour, alpha, gamma):
    """Return the new weights. Leave the array `w` itself as it was."""
    ### BEGIN SOLUTION
    rho = pi[action] / behaviour[action]
    delta = reward + gamma * w @ x_next - w @ x
    return w + alpha * rho * delta * x
    ### END SOLUTION


# %%
vl.check("8.2", off_policy_update)

# %% [markdown]
# ### Baird's star
#
# This is the problem of the opening figure. Each circle shows a state's estimate. All rewards are
# 0, and $\gamma = 0.99$.
#
# The target policy always takes the solid action, so it stays in the lower state for ever. The
# behaviour policy takes it one time in seven, and so visits all seven states equally often. Thus
# $\rho = 7$ for a solid step, and $\rho = 0$ for a dashed one.

# %%
fig, ax = vl.figure(size=(9, 4))
counterexamples.star(ax)
ax.set_title("Baird's star: seven states, eight weights, no rewards")
vl.show(fig, alt="Solid arrows lead to the one lower state, dashed arrows to the six upper ones.")

# %% [markdown]
# On the left, your update learns from 1,000 steps of the behaviour policy. On the right is the
# semi-gradient DP of [notebook 04](04_gradient_descent.ipynb), which uses no samples. In each
# **sweep** it computes all seven states' **expected updates** from the model, and applies their
# average. Any method can be run on expected updates in this way.
#
# The settings are those of Sutton and Barto's Figure 11.2: $\alpha = 0.01$, starting from
# $w = (1,1,1,1,1,1,10,1)$.
#
# **Predict.** Ratios of 7 and 0 make the updates very noisy. If we remove all the noise, will the
# weights settle?

# %%
update, whose = vl.yours("8.2", off_policy_update)
data = vl.collect(baird, baird.behaviour, steps=1000, seed=seed)
steps = list(zip(features(data.states), data.actions, features(data.next_states), strict=True))
path = [first.copy()]
with np.errstate(all="ignore"):  # a wrong answer may overflow
    for x, a, x_next in steps:
        w = update(path[-1].copy(), x, a, 0.0, x_next, baird.target, baird.behaviour, 0.01, 0.99)
        path.append(np.array(w))

book = {"gamma": 0.99, "weights": first, "steps": 1000, "record_every": 1}
evenly = {"policy": baird.target, "weighting": "uniform"}
dp = vl.semi_gradient_dp(baird, features, alpha=0.01, **evenly, **book)
assert dp.weights[-1].round(1) == 335.0

# %%
fig, (left, right) = vl.figure(1, 2, size=(10, 3.5), sharey=True)
triad.weights(left, path)
triad.weights(right, dp.snapshots)
left.set(xlabel="step", ylabel="weight", title=f"One run of off-policy TD:\n{whose}")
right.set(xlabel="sweep", title="Semi-gradient DP:\nno noise, and the same growth")
right.legend()
vl.show(fig, alt="In both panels w8 grows to hundreds, w1 to w6 follow, and w7 stays small.")

# %% [markdown]
# They will not: noise was never the cause. Every upper state chases the lower one, and in doing so
# raises $w_8$. The lower state holds $2w_8$, so it runs ahead. It is w → 2w, six times over.
#
# Did the ratio fail? No, but it repairs only half of the mismatch. It corrects *which action* is
# taken in a state. It does not correct *which states* are updated. The target policy spends all its
# time in the lower state, and that state gets one update in seven.

# %% [markdown] tags=["for-8.3"]
# ## 3 · One matrix decides
#
# Can we foresee divergence without a run? Average the update $\alpha\rho\delta x$ over the
# behaviour's steps, written $\mathbb E_b$, as [notebook 05](05_td_fixed_point.ipynb) did on-policy.
# With no rewards, $\delta = -(x - \gamma x') \cdot w$, so
#
# $$w \leftarrow w - \alpha A w, \qquad A = \mathbb E_b\big[\rho\, x\,(x - \gamma x')^\top\big] = X^\top D\,(I - \gamma P)\,X \tag{8.3}$$
#
# The rows of $X$ are the states' features. Thanks to $\rho$, the transition matrix $P$ is the
# *target* policy's. But the diagonal of $D$ holds $\mu_b(s)$, each state's share of the updates,
# which the *behaviour* decides.

# %% [markdown]
# Rewards would make the average step $\alpha\,(b - Aw)$, as in (5.2). That moves the fixed point,
# but the gap between $w$ and that point still obeys (8.3). So stability depends on $A$ alone.
#
# Two letters now do double duty, as they do in Sutton and Barto's book. A bare $A$ and $b$ are TD's
# matrix and vector, while $A_t$ is an action and $b(a \mid s)$ is the behaviour policy.

# %% [markdown] tags=["for-8.3"]
# ### Eigenvalues
#
# As with gradient descent in notebook 04, suppose that $w$ is an eigenvector: $Aw = \kappa w$. Then
# each update (8.3) multiplies it by $1 - \alpha\kappa$. But $A$ is not symmetric, so $\kappa$ may
# be complex, which makes the weights spiral. They shrink if
#
# $$|1 - \alpha\kappa|^2 = 1 - 2\alpha \operatorname{Re}\kappa + \alpha^2 |\kappa|^2 < 1, \quad\text{that is, if}\quad
# \alpha < \frac{2 \operatorname{Re}\kappa}{|\kappa|^2} \tag{8.4}$$
#
# A typical $w$ has a part along every eigenvector, so all eigenvalues must pass. If one has a
# negative real part, no positive $\alpha$ will do.
#
# Redundant features give $\kappa = 0$, which is harmless: that direction changes no estimate, and
# neither grows nor shrinks.

# %% [markdown]
# ### Exercise 8.3 · Stability from A's eigenvalues · 10 min
#
# Return the limit that (8.4) sets on $\alpha$, or 0 if no positive step size is stable.
# `np.linalg.eigvals` finds eigenvalues.
#
# Ignore those with $|\kappa| < 10^{-9}$: they are zeros, blurred by rounding. At least one other
# will remain.
#
# By hand first: the eigenvalue $0$ sets no limit, $0.5$ sets the limit 4, and $1 \pm 2i$ set the
# limit $2/5$. For a matrix with all of these, the answer is 0.4.


# %%
def largest_step(A):
    """Return the step size below which w ← w − αAw is stable, or 0 if there is none."""
    ### BEGIN SOLUTION
    kappa = np.linalg.eigvals(A)
    kappa = kappa[abs(kappa) >= 1e-9]
    limits = 2 * kappa.real / abs(kappa) ** 2
    return max(limits.min(), 0.0)
    ### END SOLUTION


# %%
vl.check("8.3", largest_step)

# %% [markdown]
# **Predict.** In w → 2w, trouble began at $\gamma = \tfrac12$. In the star, the lower state does
# get some updates. Will trouble begin at a lower $\gamma$, or a higher one?

# %%
limit, whose = vl.yours("8.3", largest_step)
gammas = np.linspace(0.6, 0.99, 40)
with np.errstate(all="ignore"):
    found = [limit(vl.exact.td_system(baird, X, gamma=g, **policies)[0]) for g in gammas]
exact = [vl.exact.stability(baird, X, gamma=g, **policies).largest_alpha for g in gammas]

fig, ax = vl.figure(size=(7.5, 3.3))
ax.axvspan(15 / 17, 1, color=triad.UNSAFE, label="γ above 15/17")
ax.plot(gammas, np.real(found), "o", label=whose)
ax.plot(gammas, exact, label="exact", **plots.EXACT)
ax.set(xlabel="γ", ylabel="largest stable α", title="On Baird's star, the safe step sizes run out")
ax.legend(loc="lower left")
vl.show(fig, alt="The largest stable step size falls as γ grows, and is zero from γ = 15/17 on.")
for gamma in (15 / 17 - 1e-6, 15 / 17 + 1e-6):
    assert vl.exact.stability(baird, X, gamma=gamma, **policies).diverges == (gamma > 15 / 17)

# %% [markdown]
# At a higher one, $15/17 \approx 0.882$. The step sizes in the figure are for expected updates. A
# sampled run is noisy, and needs far smaller steps.

# %% [markdown]
# You can find $15/17$ by hand, since a matrix's eigenvalues add up to the sum of its diagonal.
#
# For $A$, that sum is $\mathbb E_b[\rho\, x \cdot (x - \gamma x')]$. Every state has
# $x \cdot x = 5$. Under $\pi$, the six upper states have $x \cdot x' = 2$, and the lower has 5. So
# the sum is $5 - 17\gamma/7$.
#
# One eigenvalue is 0, for the spare eighth weight. Five are $4/7$, for differences among the upper
# states. That leaves $(15 - 17\gamma)/7$ for the last two, a complex pair near the threshold. Their
# real part changes sign at $\gamma = 15/17$.

# %% [markdown]
# ## 4 · The switchboard
#
# Now we can take the triad apart. Each ingredient of Baird's example gets a switch:
#
# | Switch | On | Off |
# |---|---|---|
# | Approximation | Baird's eight shared weights | A table: one weight for each state |
# | Bootstrapping | TD(0) | Monte Carlo's whole returns, which is TD(λ) at $\lambda = 1$ |
# | Off-policy | Follow the behaviour policy, evaluate $\pi$ | Follow the behaviour policy, and evaluate that policy |
#
# The left panel runs the expected updates. The right one foretells what small steps will do, from
# the eigenvalues of $A$. A ring marks a zero.
#
# **Predict.** Three switches have eight settings. How many of them diverge? Try them all.

# %%
vl.explore("switchboard")

# %% [markdown]
# **Try this.**
# - Turn off one switch at a time. Where do the two red crosses go?
# - Choose *On-policy*. The error in the values vanishes, but the weights do not. Which eigenvalue
#   allows that?
# - Choose *All three, yet safe*, then raise γ one notch. The pair of eigenvalues crosses zero, and
#   the swings grow.
# - Choose *Just too big a step*. A smaller α cures this blow-up. Does it cure the one after
#   *Reset*?

# %%
diverges = {}
for approximation, bootstrapping, off_policy in itertools.product([False, True], repeat=3):
    matrix = X if approximation else np.eye(7)
    policy = baird.target if off_policy else baird.behaviour
    method = task | {"policy": policy, "lam": 0 if bootstrapping else 1}
    theory = vl.exact.stability(baird, matrix, **method)
    diverges[approximation, bootstrapping, off_policy] = theory.diverges
assert [corner for corner in diverges if diverges[corner]] == [(True, True, True)]

# %%
fig, ax = vl.figure(size=(5.5, 3.8))
triad.circles(ax, diverges)
ax.set_title("Seven settings converge (✓), one diverges (✗)")
vl.show(fig, alt="Three overlapping circles, with a cross in the centre and ticks elsewhere.")

# %% [markdown]
# Exactly one, so each ingredient is needed. Without bootstrapping, the update is gradient descent
# on an error with fixed targets. In a table, an update moves one estimate towards $\gamma$ times
# another and leaves the rest alone, so the largest cannot grow. And
# [notebook 05](05_td_fixed_point.ipynb) proved that on-policy updates are safe.

# %% [markdown]
# This result is often misread in two ways.
#
# - *"All three together must diverge."* They **can**. At $\gamma = 0.85$ all three switches are on,
#   and TD converges.
# - *"Any two are always safe."* That needs a **linear** approximator. With a nonlinear one, even
#   on-policy TD can diverge.

# %% [markdown] tags=["for-8.4"]
# ### Q-learning has all three
#
# Recall Q-learning from [notebook 06](06_sarsa.ipynb). With a row of weights for each action,
# $\hat q(s,a,w) = w_a \cdot x(s)$, it moves the row of the action taken:
#
# $$w_{A_t} \leftarrow w_{A_t} + \alpha\,\big[\,R + \gamma \max_a w_a \cdot x' - w_{A_t} \cdot x\,\big]\,x \tag{8.5}$$
#
# It approximates, it bootstraps, and it evaluates the greedy policy while following another.
#
# Yet it needs no importance ratio. The value $q(s,a)$ takes the first action as given, however
# unlikely it was, and the $\max$ chooses the next action as the target policy would.

# %% [markdown]
# ### Exercise 8.4 · Q-learning, and its tabular twin · 7 min
#
# Apply (8.5) once. `w` has the shape (actions, features), and the problem never ends.
#
# By hand first: let $w_0 = (1, 2)$ and $w_1 = (3, -1)$. Action 0 at $x = (1, 0.5)$ pays $R = -1$,
# and leads to $x' = (1, 0)$. With $\gamma = 0.8$ the target is $1.4$, against an estimate of 2.
# With $\alpha = 0.1$, $w_0$ becomes $(0.94,\ 1.97)$.


# %%
def q_learning_update(w, x, action, reward, x_next, alpha, gamma):
    """Return the new weights. Leave the array `w` itself as it was."""
    ### BEGIN SOLUTION
    target = reward + gamma * np.max(w @ x_next)
    w = w.copy()
    w[action] += alpha * (target - w[action] @ x) * x
    return w
    ### END SOLUTION


# %%
vl.check("8.4", q_learning_update)

# %% [markdown]
# A table is just one-hot features, so your function is tabular Q-learning too. We run it twice on
# the star, with the same steps and the same first estimates. Your code takes 1,000 steps, and the
# library a million.
#
# **Predict.** Baird's features can express every table of seven values. Can the two runs really
# differ much?

# %%
update, whose = vl.yours("8.4", q_learning_update)
rows = np.array([np.ones(8), first])  # dashed, solid
twins = {"Baird's features": (X, rows, plots.RED), "a table": (np.eye(7), rows @ X.T, plots.GREEN)}
settings = {"alpha": 0.1, "gamma": 0.99, "steps": 10**6, "record_every": 20, "warn": False}
library, own = {}, {name: [] for name in twins}
for name, (matrix, w, _) in twins.items():
    coding = vl.CustomFeatures(baird, matrix)
    run = vl.q_learning(baird, coding, behaviour=baird.behaviour, weights=w, seed=seed, **settings)
    assert run.diverged if matrix is X else abs(run.weights).max() < 0.001
    library[name] = run.recorded_at[1:], abs(run.snapshots[1:] @ matrix.T).max(axis=(1, 2))
    with np.errstate(all="ignore"):
        for s, a, s_next in zip(data.states, data.actions, data.next_states, strict=True):
            w = np.array(update(w.copy(), matrix[s], a, 0.0, matrix[s_next], 0.1, 0.99))
            own[name].append(min(abs(w @ matrix.T).max(), 1e20))

# %%
fig, ax = vl.figure(size=(8.5, 3.6))
for name, (_, _, colour) in twins.items():
    ax.loglog(*library[name], color=colour, lw=6, alpha=0.3, label=f"{name}: library")
    ax.plot(np.arange(1000) + 1, own[name], color=colour, label=f"{name}: {whose}")
ax.set(xlabel="step", ylabel="largest |q̂|", xlim=(20, 1e6), ylim=(1e-4, 1e13))
ax.set_title("Single runs of Q-learning, where every true value is 0")
ax.legend(loc="upper left")
vl.show(fig, alt="With Baird's features q̂ passes a trillion. With a table it slowly falls to 0.")

# %% [markdown]
# They could hardly differ more. The table is slow, but it arrives. What matters is not which values
# the features can express, but which *other* values move when one is updated.

# %% [markdown]
# ## 5 · The danger is the distribution
#
# Which step of notebook 05's convergence proof breaks off-policy? Here the fixed point is 0, so
# that proof's gap $e$ is just $w$. A small step of (8.3) shortens $w$ if $w^\top A w > 0$.
# With $y = w \cdot x$ and $y' = w \cdot x'$, the proof began
#
# $$w^\top A w \ \ge\ \mathbb E[y^2] - \tfrac\gamma2\big(\mathbb E[y^2] + \mathbb E[y'^2]\big)$$
#
# That still holds, with states drawn from $\mu_b$ and actions from $\pi$. But it went on to use
# $\mathbb E[y'^2] = \mathbb E[y^2]$, which needs states drawn from $\mu_\pi$, the target policy's
# own distribution. Without that, and since $1 - \tfrac\gamma2 > \tfrac12$, we are left with
#
# $$w^\top A w \ \ge\ \tfrac12\big(\mathbb E[y^2] - \gamma\,\mathbb E[y'^2]\big)$$

# %% [markdown]
# A state $s'$ counts in $\mathbb E[y^2]$ as often as it is updated, $\mu_b(s')$. It counts in
# $\mathbb E[y'^2]$ as often as it comes next, which is when a target *leans* on its estimate. So TD
# is stable, for *any* linear features, if every state has
#
# $$\mu_b(s') \ >\ \gamma \sum_s \mu_b(s)\,P(s,s') \tag{8.6}$$
#
# In words: **update each state more than you lean on it**. On-policy updates do so in every state
# that they visit, since for $\mu_\pi$ the sum equals the left side, by (7.3).
#
# In the star, every target leans on the lower state, so (8.6) asks that its share exceed $\gamma$.
# It gets $1/7$.

# %%
vl.explore("stability map")

# %% [markdown]
# **Try this.**
# - Raise the share until TD converges. Did you have to reach the dashed line? Condition (8.6) is
#   sufficient, not necessary.
# - Raise λ, so that targets bootstrap less. What happens to the red region?
# - Choose *w → 2w, neglected*, in which both states lead to $2w$. Where does the red region meet
#   the bottom edge, and why there?

# %% [markdown]
# ### Would exact fits help?
#
# Perhaps small steps are to blame. So let us compute every state's DP target from the weight $w_{\text{old}}$,
# and jump to the least-squares fit $w_{\text{new}}$.
#
# Tsitsiklis and Van Roy tried that on w → 2w. Their second state stays put, except that with a
# small chance $c$ the episode ends. The two targets are $2\gamma w_{\text{old}}$ and $(1-c)\,2\gamma w_{\text{old}}$, and
# both states count equally in the fit.
#
# **Predict.** Every fit is the best possible. Can the sequence of fits diverge?

# %%
example = vl.TsitsiklisVanRoy(ending=0.01)
fits = {"states count equally": "uniform", "states count by visits": None}
P, _ = vl.exact.model(example)
fig, (left, right) = vl.figure(1, 2, size=(10, 3.2))
counterexamples.tsitsiklis_van_roy(left)
left.set_title("Tsitsiklis and Van Roy's example")
for (label, weighting), colour in zip(fits.items(), [plots.RED, plots.GREEN], strict=True):
    values = [example.features @ [1.0]]
    for _ in range(15):
        targets = 0.99 * P @ values[-1]
        values.append(vl.exact.project(example, example.features, targets, weighting=weighting))
    right.plot(np.array(values)[:, 0], "o-", color=colour, label=label)
    assert np.isclose(values[1][0], 0.99 * (6 - 4 * 0.01) / 5) if weighting else values[1][0] < 1
right.set(xlabel="fit", ylabel="w", ylim=(0, None), title="Exact fits, with γ = 0.99 and c = 0.01")
right.legend()
vl.show(fig, alt="w leads to 2w, which loops or ends. Equal fits grow; fits by visits shrink.")

# %% [markdown]
# It can. The fit minimises $(w - 2\gamma w_{\text{old}})^2 + \big(2w - (1-c)\,2\gamma w_{\text{old}}\big)^2$. Setting the
# derivative to zero gives
#
# $$w_{\text{new}} = \frac{6 - 4c}{5}\,\gamma\, w_{\text{old}}$$
#
# Here that factor is 1.18, although there is only one policy, no ratio and no step size. An episode
# spends 100 steps in the second state for each step in the first, yet the fit treats them alike.
# That alone is "off-policy" enough: when states count by their visits, $w$ shrinks.
#
# So a cure must change either the direction of the updates or their distribution. We try one of
# each.

# %% [markdown]
# ## 6 · First cure: follow a true gradient
#
# Gradient descent with small steps cannot blow up, whatever the distribution. So we want an error
# to descend whose minimum is TD's fixed point.
#
# [Notebook 05](05_td_fixed_point.ipynb) found one, the projected Bellman error (5.7). Its projection
# is a least-squares fit, now with the shares $\mu_b$. So fit the states' expected TD errors as
# $u \cdot x$, with a second vector of weights $u$. The PBE is the mean of $(u \cdot x)^2$.
# With $g = \mathbb E_b[\rho\,\delta\,x]$ and
# $C = \mathbb E_b[x x^\top]$, the fit solves $Cu = g$, and so
#
# $$\mathrm{PBE} = u^\top C u = g^\top C^{-1} g$$
#
# It is zero exactly where TD's expected update $g$ is. (With redundant features, read $C^{-1}$ as
# the pseudo-inverse.)

# %% [markdown]
# With TD's matrix and vector, $g = b - Aw$. Since $C$ does not depend on $w$, the chain rule gives
#
# $$-\tfrac12 \nabla \mathrm{PBE} = A^\top C^{-1} g = A^\top u = \mathbb E_b\big[\rho\,(x - \gamma x')\,(u \cdot x)\big]$$
#
# If we learn $u$ on the side, each step gives a sample of this. Following those samples is a
# *gradient TD* method, called **GTD2**.
#
# We can go further. The ratio averages to 1 in each state, so the first term is
# $\mathbb E_b[\rho\, x\,(u \cdot x)] = Cu = g$. Put in the definition of $g$:
#
# $$-\tfrac12 \nabla \mathrm{PBE} = \mathbb E_b\big[\rho\,\big(\delta\,x - \gamma\,(u \cdot x)\,x'\big)\big]$$
#
# That is TD's own update, plus a correction that holds back the next state's estimate, the one that
# was running away.

# %% [markdown] tags=["for-8.5"]
# ### TD with gradient correction
#
# **TDC** keeps a second vector $u$, so that $u \cdot x$ estimates a state's expected TD error. It
# learns $u$ by ordinary SGD, with a step size $\beta$ that is usually larger than $\alpha$, so that
# $u$ keeps up with $w$:
#
# $$w \leftarrow w + \alpha\,\rho\,\big(\delta\,x - \gamma\,(u \cdot x)\,x'\big) \tag{8.7}$$
#
# $$u \leftarrow u + \beta\,\rho\,(\delta - u \cdot x)\,x \tag{8.8}$$
#
# Both right-hand sides use $w$ and $u$ from before the step. The cost is about twice that of TD.

# %% [markdown]
# ### Exercise 8.5 · TDC · 10 min
#
# Apply (8.7) and (8.8) once, and return the pair `w, u`.
#
# By hand first, on w → 2w: let $w = 1$, $u = 0.5$, $R = 0$, $\gamma = 0.9$ and $\rho = 2$, so
# $\delta = 0.8$. With $\alpha = 0.1$, TD would raise $w$ to 1.16. TDC's bracket is
# $0.8 - 0.9 \cdot 0.5 \cdot 2 = -0.1$, so $w$ *falls* to 0.98. With $\beta = 0.2$, $u$ becomes
# 0.62.


# %%
def tdc_update(w, u, x, reward, x_next, rho, alpha, beta, gamma):
    """Return the new `w` and the new `u`. Leave the arrays themselves as they were."""
    ### BEGIN SOLUTION
    delta = reward + gamma * w @ x_next - w @ x
    new_u = u + beta * rho * (delta - u @ x) * x
    new_w = w + alpha * rho * (delta * x - gamma * (u @ x) * x_next)
    return new_w, new_u
    ### END SOLUTION


# %%
vl.check("8.5", tdc_update)

# %% [markdown]
# Back to the same 1,000 steps on the star, with $\alpha = 0.005$ and $\beta = 0.05$ as in the
# book's Figure 11.5. Beside the weights we draw √PBE and √VE. In both, each state counts by its
# share $\mu_b(s) = 1/7$.
#
# **Predict.** TDC will drive the PBE to about zero. Will the values then be right?

# %%
update, whose = vl.yours("8.5", tdc_update)
path, u, ratios = [first.copy()], np.zeros(8), baird.target / baird.behaviour
with np.errstate(all="ignore"):
    for x, a, x_next in steps:
        w, u = np.array(update(path[-1].copy(), u, x, 0.0, x_next, ratios[a], 0.005, 0.05, 0.99))
        path.append(w.clip(-1e20, 1e20))

# %%
for learner in (vl.gtd2, vl.tdc):
    run = learner(baird, features, alpha=0.005, beta=0.05, expected=True, **book, **policies)
    ve = vl.exact.rms_error(baird, X, run.weights, **task)
    pbe = vl.exact.projected_bellman_error(baird, X, run.weights, **task) ** 0.5
    print(f"{learner.__name__.upper():4} after 1,000 sweeps: √PBE = {pbe:.3f}, √VE = {ve:.2f}")
    assert pbe < 0.05 and 1.8 < ve < 2


# %%
def draw(ax, snapshots, **labels):
    """Draw the weights on the star, with both errors."""
    triad.weights(ax, snapshots, width=1)
    ax.plot(vl.exact.rms_error(baird, X, snapshots, **task), color=plots.RED, lw=5, label="√VE")
    pbe = vl.exact.projected_bellman_error(baird, X, snapshots, **task)
    ax.plot(np.sqrt(pbe), color="black", lw=2, label="√PBE")
    ax.set(ylim=(-4, 11), **labels)


fig, (left, right) = vl.figure(1, 2, size=(10.5, 3.7), sharey=True)
draw(left, path, xlabel="step", ylabel="weight or error", title=f"One run of TDC:\n{whose}")
draw(right, run.snapshots, xlabel="sweep", title="Expected TDC:\nstable, but not yet right")
right.legend(loc="upper left", bbox_to_anchor=(1, 1))
vl.show(fig, alt="In both panels the weights level off, √PBE nears 0, and √VE stalls near 2.")

# %% [markdown]
# Not for a very long time. The blow-up is gone, but all seven estimates have stalled near 1.9.
#
# The upper states have reached their targets. The lower state is its own target: with the estimate
# $\hat v$, its TD error is $\gamma \hat v - \hat v = -0.01\,\hat v$. So values that are all wrong
# by 1.9 leave just one TD error, of 0.02. The PBE is nearly flat there, and descending it takes
# ages.
#
# A small Bellman error does not mean a small value error.

# %% [markdown]
# ## 7 · Second cure: repair the distribution
#
# Keep TD's direction, but scale each state's updates until (8.6) holds. Give each state an
# **emphasis** $f$: its own share of the updates, *plus* as much as the others lean on it.
#
# $$f(s') = \mu_b(s') + \gamma \sum_s f(s)\,P(s,s')$$
#
# With $f$ in place of $\mu_b$, the left side of (8.6) exceeds the right by $\mu_b(s')$. So TD is
# stable.
#
# In the star, nothing leans on an upper state, which keeps $f = 1/7$. The lower state needs
# $f = \tfrac17 + 0.99\,(\tfrac67 + f)$, so $f \approx 99$. It now has over 99% of the total.

# %% [markdown] tags=["for-8.6"]
# ### Emphatic TD
#
# **Emphatic TD** needs no model to tell how much a state is leaned on. It keeps one number, the
# **follow-on trace** $F$. Each step counts 1 for itself, and inherits from the step that led to it:
#
# $$F_0 = 1, \qquad F_t = 1 + \gamma\,\rho_{t-1}\,F_{t-1} \tag{8.9}$$
#
# $$w \leftarrow w + \alpha\,F_t\,\rho_t\,\delta_t\,x_t \tag{8.10}$$
#
# Note the two ratios: $\rho_{t-1}$ says how readily the target policy would have *come here*, and
# $\rho_t$ how readily it would *take this action*.

# %% [markdown]
# ### Exercise 8.6 · Emphatic TD · 10 min
#
# Apply (8.9) and (8.10) along a stretch of experience. Step `t` goes from `xs[t]` to `xs[t + 1]`,
# pays `rewards[t]` and has the ratio `rhos[t]`. So `xs` has one row more than there are steps. Each
# $\delta_t$ uses the weights as they are at that step.
#
# By hand first: with $\gamma = 0.5$, the ratios $(2, 2, 0, 2)$ give $F = (1, 2, 3, 1)$. An action
# that $\pi$ would never take wipes out the inheritance.


# %%
def emphatic_updates(w, xs, rewards, rhos, alpha, gamma):
    """Return the weights after all the steps. Leave the array `w` itself as it was."""
    ### BEGIN SOLUTION
    F = 1.0
    for t in range(len(rewards)):
        delta = rewards[t] + gamma * w @ xs[t + 1] - w @ xs[t]
        w = w + alpha * F * rhos[t] * delta * xs[t]
        F = 1 + gamma * rhos[t] * F
    return w
    ### END SOLUTION


# %%
vl.check("8.6", emphatic_updates)

# %% [markdown]
# In the long run, $F$ averages $f(s)/\mu_b(s)$ over the visits to $s$, so the state gets just the
# emphasis that we wanted. Our expected updates use that average from the first sweep. We run them
# on the star, with $\alpha = 0.03$ as in the book's Figure 11.6.
#
# Your code gets a complete version of w → 2w. From either state, the behaviour policy tosses a coin
# to choose the next one, while the target policy always chooses $2w$. So $\rho$ is 2 or 0, and at
# $\gamma = 0.9$ plain TD diverges.
#
# **Predict.** Will a typical run of your code fall faster than the expected one, or more slowly?

# %%
learn, whose = vl.yours("8.6", emphatic_updates)
pair, lengths = vl.Doubling(), np.arange(0, 1501, 150)
coin = {"policy": pair.target, "behaviour": pair.behaviour, "gamma": 0.9}
paths = []
for rng in np.random.default_rng(seed).spawn(10):
    states = rng.integers(2, size=1501)  # the coin's choices: 0 for w, and 1 for 2w
    xs, rhos = pair.features[states], (pair.target / pair.behaviour)[states[1:]]
    with np.errstate(all="ignore"):
        stretches = [(xs[: n + 1], np.zeros(n), rhos[:n]) for n in lengths[1:]]
        ends = [learn(np.ones(1), *stretch, 0.002, 0.9) for stretch in stretches]
    paths.append(np.clip(np.append(1, ends), -1e6, 1e6))

# %%
sweeps = {"alpha": 0.002, "weights": [1.0], "steps": 1500, "record_every": 1, "expected": True}
one_weight = vl.CustomFeatures(pair, pair.features)
td = vl.off_policy_td(pair, one_weight, **sweeps, **coin)
emphatic = vl.emphatic_td(pair, one_weight, **sweeps, **coin)
run = vl.emphatic_td(baird, features, alpha=0.03, expected=True, **book, **policies)
assert td.weights[0] > 1.5 and abs(emphatic.weights[0]) < 0.001
assert vl.exact.rms_error(baird, X, run.weights, **task) < 1e-6

# %%
fig, (left, right) = vl.figure(1, 2, size=(10.5, 3.9))
lines = left.plot(lengths, np.transpose(paths), color=plots.COLOURS["emphatic TD"], linewidth=1.2)
lines[0].set_label("emphatic TD, 10 runs")
left.plot(emphatic.snapshots, label="emphatic TD, expected", **plots.EXACT)
left.plot(td.snapshots, color=plots.COLOURS["TD"], label="TD, expected")
left.set(xlabel="step", ylabel="w", ylim=(-0.5, 2.8), title=f"Emphasis on w → 2w:\n{whose}")
left.xaxis.set(ticks=range(0, 1501, 500), major_formatter="{x:,g}")
left.legend(loc="upper left")
draw(right, run.snapshots, xlabel="sweep", ylabel="weight or error")
right.set_title("Expected emphatic TD on the star:\nthe values become right")
right.legend(loc="upper left", bbox_to_anchor=(1, 1))
vl.show(fig, alt="TD's weight grows; emphatic runs fall unevenly. On the star, errors reach 0.")

# %% [markdown]
# In expectation the cure is complete. But the sampled runs scatter, and most fall more slowly. The
# follow-on trace $F$ holds products of ratios, so much of its mean comes from rare, huge values.
#
# On the star, each solid step multiplies $F$ by about 7. Five in a row, which happens about once in
# 17,000 steps, make it about 19,000. Its variance grows without bound, and a single update can undo
# all that was learned.

# %% [markdown]
# ## 8 · A race of cures
#
# The deep Q-network, which [notebook 09](09_batch_vs_incremental.ipynb) builds, uses a third remedy. A
# **target network** is a frozen copy $w^-$ of the weights, from which the targets are computed. It is renewed
# every $k$ steps. Between copies the targets hold still, so learning is ordinary regression.
#
# It carries no guarantee. As $k$ grows, each round becomes an exact fit, and Section 5 showed that
# those can diverge.
#
# **Predict.** Which of the five methods below wins with expected updates? Which would you trust
# with samples?

# %%
vl.explore("race of cures")

# %% [markdown]
# **Try this.**
# - Choose *Real samples*. What becomes of the winner? Which methods hardly notice? Now raise α to
#   0.03: even a gradient method needs small steps.
# - Choose *Hasty copies*, then raise $k$. How slow must the copies be? Is the slowest the best?
# - Choose *What TDC minimises*. Judged by the PBE, would you have noticed that its values are
#   wrong?
# - Choose *A milder γ*. Do TDC and GTD2 still stall at 1.9?

# %% [markdown]
# No method wins everywhere. Emphatic TD is far ahead in expectation, and here it blows up with
# samples. TDC and GTD2 are the ones to trust, if you can wait.
#
# A target network cures the star if its copies are rare enough. On Tsitsiklis and Van Roy's
# example, even rare copies do not help:

# %%
race = {"alpha": 0.01, "expected": True, "steps": 200_000, "warn": False}
for k in (10, 100):
    star = vl.off_policy_td(baird, features, weights=first, target_every=k, **race, **task)
    assert star.diverged if k == 10 else vl.exact.rms_error(baird, X, star.weights, **task) < 0.1
    print(f"Baird's star, copies every {k} sweeps: {'diverges' if star.diverged else 'converges'}")

line, equal = vl.CustomFeatures(example, example.features), {"gamma": 0.99, "weighting": "uniform"}
for k in (10, 100, 1000):
    assert vl.off_policy_td(example, line, weights=[1.0], target_every=k, **race, **equal).diverged
print("Tsitsiklis and Van Roy's example, copies every 10, 100 or 1,000 sweeps: diverges")

# %% [markdown]
# ## Takeaways
#
# - Approximation, bootstrapping and off-policy updates together *can* diverge. With linear
#   features, any two are safe at small steps.
# - The danger is the distribution of updates: some state is leaned on more than it is updated. The
#   ratio $\rho$ does not repair that.
# - If $A$ has an eigenvalue with a negative real part, no step size helps, and neither does more
#   data.
# - TDC and GTD2 descend the PBE: stable, but sometimes very slow. Emphatic TD repairs the
#   distribution, at a cost in variance.
# - A target network often helps, and guarantees nothing.

# %% [markdown]
# ## Questions
#
# <details><summary><b>Your weights blow up. How can you tell the triad from a step size that is too large?</b></summary>
#
# Divide $\alpha$ by ten, and run ten times as long. Overshooting goes away once $\alpha$ is small
# enough. The triad draws much the same curve again.
# </details>
#
# <details><summary><b>Baird's A is singular. Is that why TD diverges?</b></summary>
#
# No. The zero eigenvalue belongs to the direction $(1,1,1,1,1,1,4,-2)$, which changes no estimate.
# It is there on-policy too, where TD converges. The negative eigenvalues do the harm.
# </details>
#
# <details><summary><b>With a coin-tossing behaviour policy, above which γ does w → 2w diverge?</b></summary>
#
# Each state gets half the updates, and both lead to $x' = 2$ under $\pi$. So
# $A = \tfrac12 \cdot 1\,(1 - 2\gamma) + \tfrac12 \cdot 2\,(2 - 2\gamma) = 2.5 - 3\gamma$, which is
# negative above $\gamma = 5/6$. Find that point on the stability map.
# </details>
#
# <details><summary><b>Q-learning had all three ingredients on notebook 06's mountain car. Why did it work?</b></summary>
#
# The triad permits divergence, and does not force it. There the agent acted almost greedily, so its
# updates were spread almost as the target policy's visits were. Old or borrowed data takes that
# protection away.
# </details>

# %% [markdown]
# ## Reading
#
# - Sutton and Barto, *Reinforcement Learning: An Introduction*, 2nd edition (2018): Chapter 11.
#   They write $v$ for our $u$.
# - Baird, *Residual Algorithms: Reinforcement Learning with Function Approximation* (1995).
# - Tsitsiklis and Van Roy, *Feature-Based Methods for Large Scale Dynamic Programming* (1996), for
#   their example, and *An Analysis of Temporal-Difference Learning with Function Approximation*
#   (1997), for nonlinear divergence.
# - Sutton and others, *Fast Gradient-Descent Methods for Temporal-Difference Learning with Linear
#   Function Approximation* (2009), for GTD2 and TDC.
# - Sutton, Mahmood and White, *An Emphatic Approach to the Problem of Off-policy
#   Temporal-Difference Learning* (2016).
# - van Hasselt and others, *Deep Reinforcement Learning and the Deadly Triad* (2018).
#
# **Next:** so far we have used each step once, and dropped it.
# [Notebook 09](09_batch_vs_incremental.ipynb) keeps them.
