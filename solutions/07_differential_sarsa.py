# %% [markdown]
# # 07 · Differential Sarsa: what if it never ends?
#
# You run ten servers. At every step a customer offers 1, 2, 4 or 8 for one of them. Say yes to a
# poor offer, and you may have no room for a rich one. Say no, and a server stands idle. There is no
# goal and no last customer. What should you maximise, and whom should you turn away?
#
# By the end you will be able to say why a greedy step can backfire and why discounting does not
# help, compute a policy's reward per step, and write an agent that learns with no $\gamma$ at all.
#
# *About 90 minutes. Stuck on an exercise? Run `vl.hint("7.1")`, up to three times.*

# %% tags=["setup"]
import numpy as np
import valuelab as vl
from valuelab import plots
from valuelab.plots import continuing

seed = vl.course_seed()

# %%
queue = vl.AccessControl(servers=10, priorities=(1, 2, 4, 8), release=0.06)
fig, ax = vl.figure(size=(10, 2.3))
continuing.servers(ax, free=3, offer=2)
ax.set_title("Access control: three servers are free, and this customer offers 2")
vl.show(fig, alt="A customer offering 2 waits before ten servers, seven of them busy.")

# %% [markdown]
# ## 1 · A greedy step that makes things worse
#
# In [notebook 06](06_sarsa.ipynb), Sarsa's policy sometimes got worse as it learned. With a table,
# control rests on the **policy improvement theorem**: act greedily in a policy's true values, and
# no state gets worse. So evaluating and improving in turn, or **policy iteration**, climbs to the
# best policy.
#
# Does that survive shared weights? Take two states. At *home* you can *stay*, which pays 1, or
# *go*, which pays nothing. Once *away*, you return and collect 4. Going is plainly better: 4 in two
# steps, against 2.
#
# **Predict.** We start from this best policy, and fit one weight to both states:
# $\hat v(\text{home}) = \hat v(\text{away}) = w$. With $\gamma = 0.9$, what will a greedy step do?

# %%
two = vl.TwoStates(stay=1, back=4)
fig, ax = vl.figure(size=(7.5, 2.2))
continuing.two_states(ax)
ax.set_title("Two states, one weight")
vl.show(fig, alt="At home, staying pays 1 and going away pays 0. Returning home pays 4.")

# %% [markdown] tags=["for-7.1"]
# ### Looking one step ahead
#
# Suppose that we know the model: the chance $p(s' \mid s,a)$ of each next state, and the expected reward
# $r(s,a)$. To be **greedy** in some values $v$, score each action by its reward plus the discounted
# value of where it leads:
#
# $$q(s,a) = r(s,a) + \gamma \sum_{s'} p(s' \mid s,a)\, v(s') \tag{7.1}$$
#
# Then take the action with the highest score.

# %% [markdown]
# ### Exercise 7.1 · A greedy step · 5 min
#
# Apply (7.1) to every state and action. `P[s, a, s2]` is $p(s' \mid s,a)$ and `R[s, a]` is $r(s,a)$.
# Return the array `q[s, a]` of scores, and each state's best action, counted from 0. Break ties as
# you like.
#
# By hand first: an action pays 1, and leads with equal chances to states worth 2 and 6. With
# $\gamma = 0.5$ its score is $1 + 0.5 \cdot 4 = 3$.


# %%
def greedy_step(P, R, v, gamma):
    """Return `q`, of the shape (states, actions), and the best action in each state."""
    ### BEGIN SOLUTION
    q = R + gamma * P @ v
    return q, q.argmax(axis=1)
    ### END SOLUTION


# %%
vl.check("7.1", greedy_step)

# %%
improve, whose = vl.yours("7.1", greedy_step)
STAY, GO = 0, 1
P, R = two.transitions.toarray().reshape(2, 2, 2), np.array([[1.0, 0.0], [4.0, 4.0]])
true = vl.exact.values(two, gamma=0.9, policy=GO)
fitted = two.features @ vl.exact.best_weights(two, two.features, gamma=0.9, policy=GO)

fig, axes = vl.figure(1, 2, size=(10, 3), sharey=True)
for ax, name, v in zip(axes, ["True values", "One weight"], [true, fitted], strict=True):
    q, actions = improve(P, R, v, 0.9)
    ax.plot(["stay", "go"], q[0], "o", markersize=12, label=whose)
    ax.hlines(two.lookahead(v, 0.9)[0], [-0.3, 0.7], [0.3, 1.3], label="exact", **plots.EXACT)
    ax.set(title=f"{name}: {'go' if actions[0] == GO else 'stay'}", ylabel="score at home")
    ax.margins(y=0.15)
    print(f"{name}: home {v[0]:.2f}, away {v[1]:.2f}")
fig.legend(*ax.get_legend_handles_labels(), loc="outside lower center", ncols=2)
vl.show(fig, alt="With true values, going scores higher. With one weight, staying does.")
print("Values of staying:", vl.exact.values(two, gamma=0.9, policy=STAY).round(2))
assert two.lookahead(true, 0.9)[0].argmax() == GO and two.lookahead(fitted, 0.9)[0].argmax() == STAY

# %% [markdown]
# The fit is good: 20 is within 6% of both true values. Yet staying now scores $1 + 0.9w$, and going
# $0 + 0.9w$. Whatever $w$ is, the greedy step stays.
#
# The policy's true values then fall from $(18.95, 21.05)$ to $(10, 13)$. We began with the best
# policy, used a perfect model and the best possible weight, and made **both** states worse.
#
# A choice depends on the *differences* between values, and a small error can erase those. The
# theorem needs true values, so with shared weights it no longer holds.

# %% [markdown]
# ### It need not even stop
#
# The **chain walk** has four states between two walls. You move left (L) or right (R), and one move
# in ten goes the wrong way. A step from either middle state pays 1, and $\gamma = 0.9$. We fit a
# parabola to the four values, with the features $1$, $s$ and $s^2$.
#
# Spell a policy by its action in each state. The best is RRLL: head for the middle.
#
# **Predict.** The values of RRLL lie exactly on a parabola. Will policy iteration find it, starting
# from RRRR?

# %%
chain = vl.ChainWalk()
fig, ax = vl.figure(size=(6, 2.3))
continuing.chain_walk(ax)
vl.show(fig, alt="Four states in a row between two walls. The middle two pay 1.")


# %%
def policies_met(features, **settings):
    """Run exact policy iteration on the chain from RRRR, and spell out each policy."""
    rounds = vl.exact.approximate_policy_iteration(chain, features, policy=1, **settings)
    return ["".join("LR"[a] for a in one.actions) for one in rounds[:6]]


table, parabola = policies_met(np.eye(4), gamma=0.9), policies_met(chain.features, gamma=0.9)
print("a table:   ", *table)
print("a parabola:", *parabola)
assert table[-1] == "RRLL" and parabola == ["RRRR", "LLLL"] * 3

# %% [markdown]
# It never does. Under RRRR the agent spends 89% of its time in state 4, and 0.1% in state 1. The
# fit cares about the states that are visited, so it guesses state 1 badly, and makes it look the
# best of all. The greedy policy runs left, where the same thing happens in mirror image.

# %% [markdown]
# The explorer evaluates a policy by the TD fixed point of [notebook 05](05_td_fixed_point.ipynb),
# or by the best fit to its true values. Nothing is sampled.
#
# It holds a third example, the **short corridor**. Each step costs 1, and the middle state swaps
# left and right. All states look alike, so $\hat q$ has just one weight for each action. The agent
# acts at random one time in ten, or it would never arrive.

# %%
fig, ax = vl.figure(size=(6, 2.3))
continuing.corridor(ax)
vl.show(fig, alt="Three states lead to a goal. In the second, left and right are swapped.")

# %%
vl.explore("cycling policies")

# %% [markdown]
# **Try this.**
# - Step through the rounds. In which state is the estimate furthest from the truth?
# - Choose *Equal shares*. The same three features now find RRLL, because no state is neglected.
# - Choose *Corridor*. The best fit swings between two poor policies. With TD it settles, but on a
#   poor one.
# - Can any setting but the table rescue the two states?

# %% [markdown]
# ## 2 · One number for a policy
#
# With a table, one policy is best in every state at once. With shared weights it may be out of
# reach, and helping one state can hurt another. To choose between policies, we need a single score.
#
# An episodic task has one: the value of its start. A **continuing** task never ends, and its start
# is soon forgotten. So we use the **average reward**, the reward per step in the long run:
#
# $$r(\pi) = \lim_{T\to\infty} \frac1T \sum_{t=1}^{T} \mathbb E_\pi[R_t] \tag{7.2}$$
#
# A late reward counts as much as an early one. The policy with the largest $r(\pi)$ is called
# **optimal**.

# %% [markdown] tags=["for-7.2", "for-7.3", "for-7.4"]
# ### A policy makes a chain
#
# Fix a policy $\pi$, and average over its choices. What remains is a **Markov chain**, like the loop of
# [notebook 05](05_td_fixed_point.ipynb): a matrix $P$ of chances to move from $s$ to $s'$, and a
# vector $r$ of expected rewards on leaving $s$.
#
# $$P(s,s') = \sum_a \pi(a \mid s)\,p(s' \mid s,a), \qquad r(s) = \sum_a \pi(a \mid s)\,r(s,a)$$
#
# Each row of $P$ sums to 1. Mind the letter $r$: the vector has an entry for each state, while the
# average reward $r(\pi)$ is one number.

# %% [markdown] tags=["for-7.2", "for-7.3", "for-7.4"]
# ### Where the time goes
#
# Recall the on-policy distribution: $\mu(s)$ is the share of time spent in $s$ in the long run.
# Every visit to $s'$
# follows a visit to some $s$, so $\mu(s') = \sum_s \mu(s) P(s,s')$. A step leaves $\mu$ as it was,
# hence its other name, the **stationary distribution**:
#
# $$\mu^\top P = \mu^\top, \qquad \sum_s \mu(s) = 1 \tag{7.3}$$
#
# A share $\mu(s)$ of all steps earns $r(s)$ on average, so
#
# $$r(\pi) = \sum_s \mu(s)\, r(s) = \mu^\top r \tag{7.4}$$

# %% [markdown]
# Books often write the model as one function, $p(s',r \mid s,a)$, the chance of each next state
# *and* of each amount $r$ of reward. Then (7.4) becomes
#
# $$r(\pi) = \sum_s \mu(s) \sum_a \pi(a \mid s) \sum_{s',\,r} p(s',r \mid s,a)\; r$$
#
# Read it from the left: where we are, what we do there, and what that pays.

# %% [markdown]
# ### Does the start wear off?
#
# A chain is **ergodic** if the chance of being in $s$ at time $t$ tends to $\mu(s)$, wherever it
# starts. An MDP is called ergodic if the chain of every policy is.
#
# **Predict.** Three states form a ring: 1 leads to 2, 2 to 3, and 3 back to 1, with a reward on
# that last step. Every state can be reached from every other. Is this chain ergodic?

# %%
ring = vl.Ring()
P_ring = vl.exact.model(ring)[0].toarray()
in_first = [np.linalg.matrix_power(P_ring, t)[0, 0] for t in range(25)]

fig, (left, right) = vl.figure(1, 2, size=(10, 3), width_ratios=[1, 2.3])
continuing.ring(left, "123", reward=1)
left.set_title("The ring")
right.plot(in_first, "o:", color=plots.GREY, linewidth=1, label="chance of state 1")
right.plot(np.cumsum(in_first) / np.arange(1, 26), label="share of time so far")
right.axhline(vl.exact.stationary_distribution(ring)[0], label="μ(1)", **plots.EXACT)
right.set(
    xlabel="step", ylabel="chance or share", ylim=(-0.05, 1.35), title="Starting from state 1"
)
right.legend(ncols=3, loc="upper center", columnspacing=1)
vl.show(fig, alt="State 1's chance repeats 1, 0, 0 for ever. Its share of time tends to a third.")

# %% [markdown]
# No: a million steps later, you can still tell where it started. Reachability is not enough. The
# chain must also not be **periodic**, that is, able to return to a state only at multiples of some
# number of steps, here 3.
#
# But the *share of time* does settle, and that is all that (7.3) and (7.4) need. The ring has one
# $\mu$, and $r(\pi) = 1/3$.
#
# The real danger is a chain with two separate *traps*, sets of states that it can enter but never
# leave. What you earn then depends on which one you fall into. We assume that there is at most one.

# %% [markdown]
# ### Exercise 7.2 · The stationary distribution and r(π) · 10 min
#
# Solve (7.3) exactly, and apply (7.4). Every state can be reached from every other, but the chain
# may be periodic.
#
# The *balance equations* $\mu^\top P = \mu^\top$ are linear, one for each state. Any one of them
# follows from the rest, so you can replace it by "the shares sum to 1".
#
# By hand first: with $P = \begin{pmatrix} 0.5 & 0.5 \\ 1 & 0\end{pmatrix}$, balance in the second
# state says $\mu(2) = 0.5\,\mu(1)$. So $\mu = (2/3,\ 1/3)$, and the rewards $r = (0.5,\ 4)$ give
# $r(\pi) = 5/3$.


# %%
def long_run(P, r):
    """Return the stationary distribution μ, and the average reward."""
    ### BEGIN SOLUTION
    left, right = P.T - np.eye(len(P)), np.zeros(len(P))
    left[-1], right[-1] = 1, 1  # in place of the redundant equation: the shares sum to 1
    mu = np.linalg.solve(left, right)
    return mu, mu @ r
    ### END SOLUTION


# %%
vl.check("7.2", long_run)

# %% [markdown]
# Back to the servers and their queue of customers. A state is the number of free servers, 0 to 10,
# and the offer, also called the *priority*. That makes 44 states. The four offers are equally
# likely.
#
# Accepting pays the offer and takes a server, if one is free. Then each busy server, even the one
# just taken, comes free with probability 0.06.
#
# **Predict.** Which earns most for each step: taking everyone, refusing the 1s and 2s, or waiting
# for the 8s?

# %%
free, offer = queue.situation(queue.observations)
rules = {"take everyone": offer >= 1, "take 4 and 8": offer >= 4, "take only 8": offer >= 8}
rules = {name: accepts.astype(int) for name, accepts in rules.items()}  # action 1 accepts
models = {name: vl.exact.model(queue, policy=rule) for name, rule in rules.items()}
models = {name: (P.toarray(), r) for name, (P, r) in models.items()}
mus = {name: vl.exact.stationary_distribution(queue, rule) for name, rule in rules.items()}
earns = {name: vl.exact.average_reward(queue, rule) for name, rule in rules.items()}
print("Exact r(π):", ", ".join(f"{name} {value:.3f}" for name, value in earns.items()))
assert max(earns, key=earns.get) == "take 4 and 8"

# %%
solve, whose = vl.yours("7.2", long_run)
fig, axes = vl.figure(1, 3, size=(10.5, 3.2), sharey=True)
for ax, name in zip(axes, rules, strict=True):
    mu, average = map(np.real, solve(*models[name]))
    ax.bar(range(11), np.bincount(free, mu), label=whose)
    ax.plot(np.bincount(free, mus[name]), label="exact", **plots.EXACT)
    ax.set(xlabel="free servers", title=f"{name}: r(π) = {average:.3g}")
axes[0].set_ylabel("share of time, μ")
fig.legend(*ax.get_legend_handles_labels(), loc="outside lower center", ncols=2)
vl.show(fig, alt="The choosier the rule, the more time is spent with many free servers.")

# %% [markdown]
# The middle way wins. Taking everyone often leaves no server free, and waiting for 8s leaves most
# of them idle. Notice that a policy sets both factors of $\mu^\top r$: what each state pays, and
# how often you are there.
#
# ## 3 · Why not just discount?
#
# Discounting also makes an endless sum finite. So here is a rival score: average the discounted
# values over the states, each by its share $\mu(s)$. We now write those values $v_\gamma$, where
# earlier notebooks wrote $v_\pi$.
#
# **Predict.** With $\gamma = 0$ only the next reward counts. Will this score then prefer taking
# everyone?

# %% [markdown]
# ### Exercise 7.3 · A weighted discounted value · 5 min
#
# Discounted values obey the Bellman equation $v_\gamma = r + \gamma P v_\gamma$. Solve it exactly,
# and return $\sum_s \mu_0(s)\,v_\gamma(s)$, the expected return when the start is drawn from
# $\mu_0$. That can be any distribution over the states, stationary or not.
#
# By hand first: two states alternate, with $r = (0, 4)$ and $\gamma = 0.5$. Then
# $v_\gamma(1) = 0.5\,v_\gamma(2)$ and $v_\gamma(2) = 4 + 0.5\,v_\gamma(1)$, so
# $v_\gamma = (8/3,\ 16/3)$. With $\mu_0 = (0.5, 0.5)$ the score is 4.


# %%
def discounted_score(P, r, mu_0, gamma):
    """Return the average of the discounted values, weighted by `mu_0`."""
    ### BEGIN SOLUTION
    v = np.linalg.solve(np.eye(len(P)) - gamma * P, r)
    return mu_0 @ v
    ### END SOLUTION


# %%
vl.check("7.3", discounted_score)

# %% [markdown]
# We score the three rules twice: from the start, when all servers are free, and under each rule's
# own $\mu$. A reward of 1 at every step is worth $1/(1-\gamma)$, so multiplying by $1-\gamma$ puts
# every score in units of reward per step.

# %%
score, whose = vl.yours("7.3", discounted_score)
gammas = 1 - np.geomspace(1, 0.002, 40)
fig, (left, right) = vl.figure(1, 2, size=(10, 3.6), sharey=True)
for name in rules:
    for ax, mu_0 in [(left, queue.start), (right, mus[name])]:
        scores = [(1 - g) * score(*models[name], mu_0, g) for g in gammas]
        ax.plot(gammas, scores, linewidth=3, label=name)
for ax in (left, right):
    ax.hlines(list(earns.values()), 0, 1, label="exact r(π)", **plots.EXACT)
left.set(title="From the start", xlabel="γ", ylabel="(1 − γ) × score")
right.set(title=f"Under μ: {whose}", xlabel="γ")
fig.legend(*ax.get_legend_handles_labels(), loc="outside lower center", ncols=4)
vl.show(fig, alt="From the start, the best rule changes as γ nears 1. Under μ, all are flat.")

# %% [markdown]
# ### The discount cancels
#
# From the start, the winner depends on $\gamma$. Under $\mu$ the lines are flat, and taking
# everyone loses even at $\gamma = 0$. To see why, multiply the Bellman equation by $\mu^\top$, and
# use (7.3) and (7.4):
#
# $$\mu^\top v_\gamma = \mu^\top r + \gamma\,\mu^\top P\,v_\gamma = r(\pi) + \gamma\,\mu^\top v_\gamma$$
#
# $$\mu^\top v_\gamma = \frac{r(\pi)}{1-\gamma} \tag{7.5}$$
#
# Every $\gamma$ ranks policies exactly as $r(\pi)$ does. The reason is that each reward of an
# endless stream counts in full in one return, by $\gamma$ in the return before it, by $\gamma^2$ in
# the one before that, and so on. So every reward counts $1 + \gamma + \gamma^2 + \dots$ times in all.

# %%
for name, rule in rules.items():  # (7.5) holds for each rule, at each γ
    for g in (0, 0.5, 0.9, 0.99):
        v = vl.exact.values(queue, gamma=g, policy=rule)
        assert np.isclose(mus[name] @ v, earns[name] / (1 - g))
    print(f"{name}: at γ = {g}, μ·v = {mus[name] @ v:.1f} and r(π) = {earns[name]:.3f}")

# %% [markdown]
# The explorer offers a smaller choice: stay at home for 1 a step, or go on a tour that pays nothing
# until a prize at its end.

# %%
vl.explore("discount and ranking")

# %% [markdown]
# **Try this.**
# - Raise γ until the tour wins from home. Did the verdict under μ ever change?
# - Choose *Distant prize*. The tour earns 20% more, yet from home even γ = 0.95 turns it down.
# - Choose *Poor prize*. Can any γ make the tour win now?

# %% [markdown]
# Do not misread (7.5) as "γ makes no difference to a learner". Sarsa and Q-learning compare actions
# from the state that they are in, as the panel *From home* does. For them γ is a setting of the
# *method*, and too small a one loses reward:

# %%
optimum = vl.exact.optimal_average_reward(queue)
for g in (0, 0.5, 0.9, 0.99):
    earned = vl.exact.average_reward(queue, vl.exact.optimal_policy(queue, gamma=g))
    print(f"The policy with the best values at γ = {g:<4} earns {earned:.4f} a step")
print(f"No policy earns more than {optimum:.4f}")

# %% [markdown]
# ## 4 · Values without a discount
#
# A large $\gamma$ works, but at a price. At 0.99 the servers' values are all near 275, and the
# close choices hang on differences of 1 or less. At $\gamma = 1$ they are infinite. So take away
# the part that all states share. The **differential return** counts each reward's excess over the
# average:
#
# $$G_t = \big(R_{t+1} - r(\pi)\big) + \big(R_{t+2} - r(\pi)\big) + \dots \tag{7.6}$$
#
# Its expectations are the **differential values** $v_\pi(s)$ and $q_\pi(s,a)$. They say how much
# more you collect in total, by starting here, than the average rate would give. For the rest of
# this notebook, $G_t$, $v_\pi$ and $q_\pi$ have these new meanings.

# %% [markdown]
# ### By hand, on the ring
#
# From state 1 the rewards are $0, 0, 1, \dots$ and $r(\pi) = 1/3$. The running sums of (7.6) are
# $-\tfrac13, -\tfrac23, 0$, over and over. In a periodic chain they never settle, so we take their
# mean: $v_\pi(1) = -\tfrac13$.
#
# From state 2 they are $-\tfrac13, \tfrac13, 0$, so $v_\pi(2) = 0$. From state 3 they are
# $\tfrac23, \tfrac13, 0$, so $v_\pi(3) = \tfrac13$.
#
# All three earn the same in the long run. But state 3, which is about to be paid, has a head start.

# %% [markdown] tags=["for-7.4"]
# ### The differential Bellman equation
#
# A differential return adds up each reward's excess over $r(\pi)$. Split off the first term,
# $G_t = R_{t+1} - r(\pi) + G_{t+1}$, and take expectations:
#
# $$v_\pi(s) = r(s) - r(\pi) + \sum_{s'} P(s,s')\,v_\pi(s') \tag{7.7}$$
#
# Add 100 to every value, and both sides grow by 100. So (7.7) fixes the values **only up to a
# constant**, and the matrix $I - P$ has no inverse. The returns themselves pick the solution with
# $\mu^\top v_\pi = 0$, since from a start drawn from $\mu$ each reward averages $r(\pi)$.

# %% [markdown]
# Action values obey the same kind of equation. Here it is for a policy $\pi$, and for an optimal
# policy, whose average reward is $r^*$:
#
# $$q_\pi(s,a) = r(s,a) - r(\pi) + \sum_{s'} p(s' \mid s,a) \sum_{a'} \pi(a' \mid s')\,q_\pi(s',a')$$
#
# $$q_*(s,a) = r(s,a) - r^* + \sum_{s'} p(s' \mid s,a) \max_{a'} q_*(s',a')$$
#
# The recipe is always the same: drop $\gamma$, and subtract the average from each reward. The loose
# constant does no harm, since it cannot change which action is best.

# %% [markdown]
# ### Exercise 7.4 · Differential values · 10 min
#
# Solve (7.7) exactly, given the chain and its stationary distribution `mu`. One equation is
# redundant, so replace it by one that fixes the constant. Any constant is accepted.
#
# By hand first: two states alternate, with $r = (0, 4)$, so $r(\pi) = 2$. Then
# $v(1) = 0 - 2 + v(2)$, and the second equation says the same. Adding $\mu^\top v = 0$ gives
# $v = (-1,\ 1)$.


# %%
def differential_values(P, r, mu):
    """Return a differential value for each state."""
    ### BEGIN SOLUTION
    left, right = np.eye(len(P)) - P, r - mu @ r
    left[0], right[0] = mu, 0  # in place of the redundant equation: μ·v = 0
    return np.linalg.solve(left, right)
    ### END SOLUTION


# %%
vl.check("7.4", differential_values)

# %%
evaluate, whose = vl.yours("7.4", differential_values)
name = "take everyone"
mine = np.real(evaluate(*models[name], mus[name]))
exact = vl.exact.differential_values(queue, rules[name])

fig, (left, right) = vl.figure(1, 2, size=(10, 3.8), sharey=True)
continuing.by_servers(left, mine - mus[name] @ mine, exact)
left.set_title(f"Taking everyone:\n{whose}")
for g, colour in zip((0.5, 0.9, 0.99), plots.shades(3), strict=True):
    excess = vl.exact.values(queue, gamma=g, policy=rules[name]) - earns[name] / (1 - g)
    right.plot(excess[offer == 8], color=colour, label=f"γ = {g}")
right.plot(exact[offer == 8], label="differential", **plots.EXACT)
right.set(xlabel="free servers", title="Discounted values for offer 8,\nless r(π) / (1 − γ)")
right.legend(loc="upper left")
vl.show(fig, alt="Values rise with free servers and offer. Discounted ones near them as γ → 1.")
assert abs(excess - exact).max() < 0.1 * np.ptp(exact)

# %% [markdown]
# More free servers are a head start, and so is a high offer. With none free the offer cannot be
# taken, so the four lines meet.
#
# The right panel shows what a large discounted value is made of:
#
# $$v_\gamma(s) \approx \frac{r(\pi)}{1-\gamma} + v_\pi(s) \qquad \text{for } \gamma \text{ near } 1$$
#
# It is one huge constant, plus the small part that tells states apart. Next we learn these two
# parts separately.

# %% [markdown] tags=["for-7.5", "for-7.6"]
# ## 5 · Differential TD
#
# A learner does not know the average reward $r(\pi)$, so it keeps an estimate $\bar R$. Its values
# $\hat v(s,w)$ measure the excess over that average. The **differential TD error** is one sample of
# the gap in their Bellman equation:
#
# $$\delta_t = R_{t+1} - \bar R + \hat v(S_{t+1},w) - \hat v(S_t,w) \tag{7.8}$$
#
# The same $\delta_t$ moves both estimates, each with its own step size:
#
# $$w \leftarrow w + \alpha\,\delta_t\,\nabla\hat v(S_t,w), \qquad \bar R \leftarrow \bar R + \beta\,\delta_t \tag{7.9}$$
#
# With linear features, $\hat v(s,w) = w \cdot x(s)$, and the gradient is $x(s)$.

# %% [markdown]
# Why should $\delta$ teach $\bar R$ anything? Add up (7.8) over $T$ steps, holding $w$ and $\bar R$
# still. Each value enters once with a plus and once with a minus, so only the first and the last
# survive:
#
# $$\frac1T \sum_{t=0}^{T-1} \delta_t = \frac1T \sum_{t=1}^{T} R_t - \bar R + \frac{\hat v(S_T,w) - \hat v(S_0,w)}{T} \;\longrightarrow\; r(\pi) - \bar R$$
#
# However wrong the values are, $\delta$ is positive on average exactly when $\bar R$ is too low.

# %% [markdown]
# ### Exercise 7.5 · One step of differential TD · 5 min
#
# Apply (7.8) and (7.9) once, with linear features. The argument `average` is $\bar R$.
#
# By hand first: $w = (1, 2)$, $x = (1, 0.5)$ and $x' = (0.25, 1)$ give the values 2 and 2.25. With
# $R = 1$ and $\bar R = 0.5$, $\delta = 0.75$.
#
# Then $\alpha = 0.1$ makes $w = (1.075,\ 2.0375)$, and $\beta = 0.2$ makes $\bar R = 0.65$.


# %%
def differential_update(w, average, x, reward, x_next, alpha, beta):
    """Return the new weights and the new average. Leave the array `w` itself as it was."""
    ### BEGIN SOLUTION
    delta = reward - average + w @ x_next - w @ x
    return w + alpha * delta * x, average + beta * delta
    ### END SOLUTION


# %%
vl.check("7.5", differential_update)

# %% [markdown]
# **Predict.** We learn the ring with a table, starting from zero. Will the values arrive at
# $(-\tfrac13, 0, \tfrac13)$? And would $\bar R$ do as well if it simply followed the rewards, by
# $\bar R \leftarrow \bar R + \beta\,(R - \bar R)$?

# %%
update, whose = vl.yours("7.5", differential_update)
w, average, follower, one_hot, history = np.zeros(3), 0.0, 0.0, np.eye(3), []
for t in range(60):
    x, reward, x_next = one_hot[t % 3], float(t % 3 == 2), one_hot[(t + 1) % 3]
    w, average = update(np.array(w), average, x, reward, x_next, 0.3, 0.2)
    follower += 0.2 * (reward - follower)
    history.append([*w, average, follower])
history = np.array(history)

# %%
fig, (left, right) = vl.figure(1, 2, size=(10, 3.4))
left.plot(history[:, :3], label=["state 1", "state 2", "state 3"])
left.hlines(vl.exact.differential_values(ring), 0, 59, label="true values", **plots.EXACT)
left.set(xlabel="step", ylabel="v̂", title=f"Values: {whose}")
left.legend(loc="upper left", bbox_to_anchor=(1, 1))
right.plot(history[:, 4], color=plots.GREY, linewidth=1, label="following the rewards")
right.plot(history[:, 3], label="from the update")
right.axhline(1 / 3, label="exact", **plots.EXACT)
right.set(xlabel="step", ylabel="R̄", title="The estimate of r(π)")
right.legend(loc="lower right")
vl.show(fig, alt="Values settle a sixth too high, and R̄ at a third. The follower zigzags.")

# %% [markdown]
# The values settle $\tfrac16$ too high: they have the right differences, and another constant. Each
# step adds $\alpha\delta$ to one entry and $\beta\delta$ to $\bar R$, so the entries always sum to
# $\tfrac{\alpha}{\beta}\bar R$. With $\alpha = 0.3$ and $\beta = 0.2$ that ends at $\tfrac12$, or
# $\tfrac16$ for each state.
#
# Following the rewards is a valid method too, but it jumps at every payment. The TD error knows
# that a payment was *due*. Once the values are right, $\delta = 0$ at every step of the ring, and
# $\bar R$ stands still.

# %%
run = vl.differential_td(ring, vl.Table(ring), alpha=0.3, beta=0.2, steps=1000, seed=seed)
assert np.allclose(run.weights, vl.exact.differential_values(ring) + 1 / 6)  # the library agrees
assert np.isclose(run.average_reward, 1 / 3)
print(f"The library, after 1,000 steps: v̂ = {run.weights.round(3)}, R̄ = {run.average_reward:.3f}")

# %% [markdown]
# ### With too few weights
#
# Now describe the 44 states of the queue by just two features: the free servers, and the offer if
# it can be taken. The values cannot all be right, and the weights go to a TD fixed point, as in
# notebook 05. But our argument for $\bar R$ did not need right values.

# %%
X = np.column_stack([free, offer * (free > 0)])
settings = {"alpha": 0.001, "beta": 0.001, "steps": 20_000, "record_every": 200, "seed": seed}
[runs] = vl.sweep(
    vl.differential_td, queue, vl.CustomFeatures(queue, X), policy=1, runs=30, **settings,
    measure=lambda run: np.column_stack([run.snapshots, run.average_rewards]),
)  # fmt: skip
limits = [*vl.exact.differential_fixed_point(queue, X, policy=1), earns["take everyone"]]
fig, ax = vl.figure(size=(9, 3.3))
for k, label in enumerate(["weight of the free servers", "weight of the offer", "R̄"]):
    plots.band(ax, np.arange(101) * 200, runs.values[:, :, k], label)
ax.hlines(limits, 0, 20_000, label="exact limits", **plots.EXACT)
ax.set(xlabel="step", ylabel="estimate", title="Differential TD evaluates taking everyone")
ax.xaxis.set(ticks=range(0, 20_001, 5000), major_formatter="{x:,g}")
ax.legend(title="mean of 30 runs, 95% interval", loc="upper left", bbox_to_anchor=(1, 1))
vl.show(fig, alt="Both weights and R̄ start at zero and settle at their exact limits.")
assert np.allclose(runs.mean[-20:].mean(axis=0), limits, atol=0.1)

# %% [markdown]
# The two weights say that a free server is worth about 2, and that each unit of the offer adds
# about 0.8. That is only a crude picture of the true values. Yet $\bar R$ arrives at the true 2.18:
# poor features spoil the values, but not the estimate of a fixed policy's average reward.

# %% [markdown] tags=["for-7.6"]
# ## 6 · Differential Sarsa
#
# For control, learn action values. As in [notebook 06](06_sarsa.ipynb), each action has a row of
# weights, so $\hat q(s,a,w)$ is `w[a] @ x`, and the agent is ε-greedy in them.
#
# $$\delta_t = R_{t+1} - \bar R + \hat q(S_{t+1},A_{t+1},w) - \hat q(S_t,A_t,w) \tag{7.10}$$
#
# $$w \leftarrow w + \alpha\,\delta_t\,\nabla\hat q(S_t,A_t,w), \qquad \bar R \leftarrow \bar R + \beta\,\delta_t \tag{7.11}$$
#
# The gradient is $x(S_t)$ in the row of $A_t$, and zero elsewhere. There are no episodes, no
# terminal states and no $\gamma$.

# %% [markdown]
# ### Exercise 7.6 · The whole agent · 15 min
#
# Reset `env` once, start $\bar R$ at 0, and take exactly `steps` steps. After each, apply (7.10)
# and (7.11).
#
# - `env.reset()` returns `observation, info`. `env.step(action)` returns
#   `observation, reward, terminated, truncated, info`, and both flags stay false.
# - `features(observation)` returns $x(s)$.
# - `choose(values)` returns an action, given the array of a state's action values. It is random, so
#   the $A'$ in $\delta$ must be kept and played next.
#
# You may change `w` in place.


# %%
def differential_sarsa(env, w, features, choose, alpha, beta, steps):
    """Learn for so many steps. Return the weights and the estimate of the average reward."""
    ### BEGIN SOLUTION
    x = features(env.reset()[0])
    action, average = choose(w @ x), 0.0
    for _ in range(steps):
        observation, reward, *_ = env.step(action)
        x_next = features(observation)
        next_action = choose(w @ x_next)
        delta = reward - average + w[next_action] @ x_next - w[action] @ x
        average += beta * delta
        w[action] += alpha * delta * x
        x, action = x_next, next_action
    return w, average
    ### END SOLUTION


# %%
vl.check("7.6", differential_sarsa)

# %% [markdown]
# Your agent gets 50,000 customers and a table. We then judge its greedy policy exactly, by (7.4).
#
# **Predict.** Our best rule so far refused every 2. When might a 2 be worth taking? And a 1?

# %%
learn, whose = vl.yours("7.6", differential_sarsa)
env, rng, one_hot = vl.Environment(queue), np.random.default_rng(seed), np.eye(44)
env.reset(seed=seed)


def choose(q):
    return rng.integers(2) if rng.random() < 0.1 else np.argmax(q)


with np.errstate(all="ignore"):  # a wrong answer may overflow
    w, _ = learn(env, np.zeros((2, 44)), lambda s: one_hot[s], choose, 0.03, 0.003, 50_000)
learned, best = np.argmax(w, axis=0), vl.exact.optimal_average_policy(queue)
fig, ax = vl.figure(size=(7.5, 3.2))
continuing.decisions(ax, learned, best)
ax.set_title(f"Earns {vl.exact.average_reward(queue, learned):.3f} of {optimum:.3f}: {whose}")
vl.show(fig, alt="The policy takes high offers, and low ones only when several servers are free.")

# %% [markdown]
# The dots mark the optimal policy. It always takes 4s and 8s, takes a 2 when at least four servers
# are free, and never takes a 1. A server has a price, the reward that it could earn later, and that
# price rises as servers run short.
#
# A correct agent finds a rough staircase too, though after so few customers it is usually too
# generous.

# %% [markdown]
# ### Two million customers
#
# Now we let the library run for longer, with $\alpha = \beta = 0.01$ and $\varepsilon = 0.1$. This
# is Sutton and Barto's Figure 10.5, with the exact answers added.

# %%
book = {"alpha": 0.01, "beta": 0.01, "epsilon": 0.1, "steps": 2_000_000, "seed": seed}
run = vl.differential_sarsa(queue, vl.Table(queue), **book)
q = run.q(queue.observations)
exploring = 0.9 * np.eye(2)[best] + 0.05  # the optimal policy, made ε-greedy
mu = vl.exact.stationary_distribution(queue, exploring)
exact_q = vl.exact.differential_action_values(queue, exploring)
exact = exact_q.max(axis=1)
clear = (np.ptp(exact_q, axis=1) > 1.5) & (free <= 5)  # common states with no close call

# %%
fig, (left, right) = vl.figure(1, 2, size=(10.5, 3.8))
continuing.decisions(left, q.argmax(axis=1), best)
left.set_title("The greedy policy of one run")
continuing.by_servers(right, q.max(axis=1), exact + mu @ (q.max(axis=1) - exact))
right.set_title("Its max q̂, and the true values, shifted")
vl.show(fig, alt="With few servers free, the run is near exact. From eight on, values fall to 0.")
print(f"Share of time with 8 or more servers free: {mu[free >= 8].sum():.2%}")
assert (q.argmax(axis=1) == best)[clear].all()

# %% [markdown]
# With few servers free, the agent is close to the truth. With eight or more, its values droop back
# to 0, where they began: those states are so rare that they get almost no updates. The droop makes
# a spare server look worthless, so the agent takes 1s nearby. But mistakes in rare states usually
# cost little, since $r(\pi)$ weighs each state by $\mu$.
#
# **Predict.** The book's run ended with $\bar R \approx 2.31$, far below the optimum of 2.75. Had
# it learned a poor policy?

# %%
[runs] = vl.sweep(
    vl.differential_sarsa, queue, vl.Table(queue), runs=30, **book,
    measure=lambda run: [run.average_reward, vl.exact.average_reward(queue, run.policy)],
)  # fmt: skip
estimates, earned = runs.values.T
while_exploring = vl.exact.optimal_average_reward(queue, epsilon=0.1)
assert np.mean(earned > 0.99 * optimum) >= 0.75
assert estimates.std() > 0.1 and abs(estimates.mean() - while_exploring) < 0.2

# %%
fig, ax = vl.figure(size=(10, 3.4))
ax.plot(range(1, 31), earned, "s", label="what the greedy policy earns")
ax.plot(range(1, 31), estimates, "o", label="the final R̄")
ax.axhline(optimum, label=f"optimum, {optimum:.3f}", **plots.EXACT)
ax.axhline(while_exploring, c=plots.GREY, ls="--", label=f"with ε = 0.1, {while_exploring:.3f}")
ax.set(xlabel="run", ylabel="reward per step", title="30 runs: what is earned, and what R̄ says")
ax.legend(loc="upper left", bbox_to_anchor=(1, 1))
vl.show(fig, alt="Nearly every policy earns almost the optimum. R̄ scatters widely about 2.6.")

# %% [markdown]
# We cannot tell from that number. The greedy policies here are typically within 1% of the optimum,
# while $\bar R$ has a standard deviation of about 0.2. With $\beta = 0.01$, it remembers only about
# the last hundred steps.
#
# Besides, $\bar R$ is an estimate for the policy being *followed*, exploration included, which can
# earn 2.647 at best. So 2.31 is one noisy reading, and nothing to aim for. To judge a policy,
# evaluate it.

# %% [markdown]
# About one run in a hundred earns **nothing**, and you may meet one here. Such an agent has hardly
# ever seen all ten servers free, and happens to refuse every offer there. Without exploration, it
# starts in that state and never leaves. A rare state is cheap only as long as the policy keeps it
# rare.

# %%
vl.explore("access control")

# %% [markdown]
# **Try this.**
# - Choose *Steady estimate*. A smaller β calms R̄. Which of the two dashed lines does it settle on?
# - Choose *Acting at random*. R̄ falls to about 1.7, yet the greedy policy is still decent. Why do
#   the two differ so much?
# - Choose *Quick jobs*, then *Slow jobs*. Watch the dots: when is every offer worth taking?

# %% [markdown]
# ### What we have not repaired
#
# Does average reward bring back the policy improvement theorem? It is tempting to think so. Here
# are the two states and the chain walk again, with differential values:

# %%
rounds = vl.exact.approximate_policy_iteration(two, two.features, policy=GO, differential=True)
before, after = rounds[0].average_reward, rounds[1].average_reward
print(f"Two states: r(π) goes from {before:.0f} to {after:.0f}")
cycle = policies_met(chain.features, differential=True)
print("Chain walk:", *cycle)
assert after < before and cycle == ["RRRR", "LLLL"] * 3

# %% [markdown]
# Both fail as before. Average reward says *which* policy is better, but does not promise that a
# greedy step will find it. *Policy-gradient* methods, which lie beyond this course, do get such a
# guarantee: they give the policy weights of its own, and climb $r(\pi)$ in small steps.
#
# ## Takeaways
#
# - With shared weights, a greedy step can make every state worse, and policy iteration can cycle.
# - A continuing task is scored by $r(\pi) = \mu^\top r$. Under $\mu$, every discount gives that
#   same ranking.
# - Differential values measure a head start. Only their differences matter.
# - To make a method differential, drop $\gamma$, subtract $\bar R$, and learn $\bar R$ from
#   $\delta$.
# - $\bar R$ is a noisy estimate of what the exploring policy earns, and no score for the greedy
#   one.

# %% [markdown]
# ## Questions
#
# <details><summary><b>You add 10 to every reward. What happens to r(π), and to the differential values?</b></summary>
#
# $r(\pi)$ grows by 10, so each $R - r(\pi)$ and each differential value is unchanged. Discounted
# values would all grow by $10/(1-\gamma)$.
# </details>
#
# <details><summary><b>One policy collects 1,000 once and then 1 a step. Another collects just 1 a step. Which has the larger r(π)?</b></summary>
#
# Neither: a single payment vanishes in the limit (7.2). It shows only in the differential value of
# the start. If the first steps matter in your task, average reward alone is too blunt.
# </details>
#
# <details><summary><b>You leave R̄ out of δ, and still use no discount. What do the servers' values do?</b></summary>
#
# The mean of $\delta$ is then $r(\pi)$, whatever the values are. So they rise for ever.
# </details>
#
# <details><summary><b>The ring has a stationary distribution. Why can't you find it by multiplying any start by P again and again?</b></summary>
#
# The ring is periodic, so the start just rotates. Average the iterates, solve (7.3), or iterate
# with $(I + P)/2$, which has the same $\mu$ and no period.
# </details>

# %% [markdown]
# ## Reading
#
# - Sutton and Barto, *Reinforcement Learning: An Introduction*, 2nd edition (2018): Sections 10.3
#   and 10.4. The corridor is their Example 13.1.
# - Koller and Parr, *Policy Iteration for Factored MDPs* (2000), for the cycling chain.
# - Tsitsiklis and Van Roy, *Average Cost Temporal-Difference Learning* (1999).
# - Wan, Naik and Sutton, *Learning and Planning in Average-Reward Markov Decision Processes*
#   (2021).
#
# **Next:** here the policies went astray, but the weights stayed finite.
# [Notebook 08](08_deadly_triad.ipynb) shows when they do not.
