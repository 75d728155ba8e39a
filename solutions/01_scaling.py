# %% [markdown]
# # 01 · Scaling: why not keep a table?
#
# A table of values learns only about the states that it has visited. **What should it say about all the others?**
#
# ![A car in a valley, beside a grid of its positions and velocities. After 3,000 steps, 79% of the table is unvisited.](attachment:blank_table.png)
#
# This car's state is just two numbers, its position and its velocity. We cut each into 100 parts, and drove at random.
# About the white cells the table knows nothing, even where it knows all their neighbours.

# %% [markdown]
# With twelve numbers in place of two, nearly everything would stay white for ever. This course is about the way out:
# **value-function approximation**, which lets similar states share what they learn.
#
# By the end of this notebook you will be able to tell whether a table will do for a problem, build one for
# continuous states, and measure what sharing gains.
#
# *About 90 minutes. You need Python, NumPy, and a first meeting with tabular reinforcement learning.*

# %% tags=["setup"]
import numpy as np
import valuelab as vl
from valuelab import plots
from valuelab.plots import grids, walk

seed = vl.course_seed()

# %% [markdown]
# ## A two-minute tour
#
# In this course you write the key functions yourself, and three tools help you:
#
# - A **check** tests your function, and names your mistake.
# - **Hints** get you started when you are stuck.
# - An **explorer** is an experiment with sliders.
#
# Any exercise can be skipped: every notebook runs from top to bottom (Shift+Enter runs a cell) with none of them solved.
#
# We try all three tools on a first question: how large is a table?

# %% [markdown]
# ### Exercise 1.1 · A table's size · 2 min
#
# A state consists of `dimensions` numbers, and we cut the range of each into `bins` parts. That makes a grid of **cells**.
# In every cell the table keeps one value for each of `actions` actions, and a value takes 8 bytes. Return the table's
# size in bytes, however large.
#
# By hand first: 2 dimensions of 10 bins make 100 cells. With 3 actions that is 300 values, or 2,400 bytes.


# %%
def table_bytes(bins, dimensions, actions):
    """Return the size of the table in bytes."""
    ### BEGIN SOLUTION
    return bins**dimensions * actions * 8
    ### END SOLUTION


# %%
vl.check("1.1", table_bytes)

# %% [markdown]
# ### When an answer is wrong
#
# The check tries a function on many inputs, and looks for the slip that would explain its results. Here is
# what it says to a hasty answer:


# %%
def hasty(bins, dimensions, actions):
    return bins * dimensions * actions * 8


vl.check("1.1", hasty)

# %% [markdown]
# When you are stuck, `vl.hint` gives a nudge. A second call adds the idea, and a third nearly the code.

# %%
vl.hint("1.1")

# %% [markdown]
# ### Guess first, then look
#
# Most experiments begin with a prediction. Commit to an answer before you see the result, since a wrong guess teaches more
# than none. This first one is settled by an explorer, whose buttons jump to the telling cases.
#
# **Predict.** A state has 4 dimensions of 10 bins each. Which costs more: twice the bins, or twice the dimensions?

# %%
vl.explore("table size")

# %% [markdown]
# **Try this.**
# - Test your prediction with the first two buttons.
# - With 10 bins and 2 actions, how many dimensions fit in a laptop?
# - Choose *A real drone*. Does the fastest simulator rescue it? Does it still, with 20 bins?

# %% [markdown]
# ### The road ahead
#
# | | Notebook | Its question |
# |---|---|---|
# | **Represent** | [01 · Scaling](01_scaling.ipynb) | Why not keep a table? |
# | | [02 · Tables and parameters](02_tabular_vs_parametric.ipynb) | What does sharing weights buy, and cost? |
# | | [03 · Kernels and memory](03_kernel_and_memory.ipynb) | What if we keep the data? |
# | **Evaluate** | [04 · Gradient descent](04_gradient_descent.ipynb) | How do weights learn from a stream? |
# | | [05 · The TD fixed point](05_td_fixed_point.ipynb) | Where does TD end up? |
# | **Control** | [06 · Sarsa](06_sarsa.ipynb) | How do we control with approximate values? |
# | | [07 · Differential Sarsa](07_differential_sarsa.ipynb) | What if it never ends? |
# | **Go further** | [08 · The deadly triad](08_deadly_triad.ipynb) | When does it blow up? |
# | | [09 · Batch or incremental](09_batch_vs_incremental.ipynb) | What is a sample worth if we keep it? |

# %% [markdown]
# ## 1 · What a table is, and what it weighs
#
# Our problems are **Markov decision processes** (MDPs), called *finite* if their states and actions can be listed.
# An agent in the state $S_t$ takes an action $A_t$, and receives a reward $R_{t+1}$. Its **return** adds up the rewards to come,
# with a discount $\gamma$ between 0 and 1:
#
# $$G_t = R_{t+1} + \gamma R_{t+2} + \gamma^2 R_{t+3} + \dots$$
#
# The **value** $v_\pi(s)$ is the expected return from $s$ under the policy $\pi$. The **action value** $q_\pi(s,a)$ is the same,
# given that the first action is $a$. We write estimates with a hat: $\hat v$ and $\hat q$.
#
# A method is **tabular** if it keeps a separate estimate for each state, or each pair of state and action.

# %% [markdown]
# Textbooks draw tables as mazes, but *tabular does not mean gridworld*. The word describes how values are stored, not what
# the world looks like. Card games and queues fit in tables too. A state can be given in two ways:
#
# | The state is | Example | Look-up | The table's axes |
# |---|---|---|---|
# | **atomic**: just a name | room 17 | `q[17, a]` | 1, and 1 for the action |
# | a **feature vector**: $m$ measurements | floor 2, door 5 | `q[2, 5, a]` | $m$, and 1 for the action |
#
# A table has real virtues. A look-up is instant, any values at all can be stored exactly, and learning about one state never
# spoils another. When a table will do, use one.

# %% [markdown]
# ### Dimension hurts more than resolution
#
# With $n$ bins in each of $m$ dimensions, each further dimension multiplies the number of cells by $n$:
#
# $$\text{cells} = n^m \tag{1.1}$$
#
# Twice the bins give $(2n)^m = 2^m\, n^m$ cells. Twice the dimensions give $n^{2m} = n^m\, n^m$. For $n = 10$ and $m = 4$, that is a factor of 16
# against a factor of 10,000. Bellman called this the **curse of dimensionality**.
#
# The next figure sizes four tables with your answer to Exercise 1.1. Every exercise drives such an experiment, whether your
# code is right or wrong. Until you have written an answer that runs, `vl.yours` lends you the reference answer, and the legend says so.

# %%
size_of, whose = vl.yours("1.1", table_bytes)
tasks = {"car": (2, 3), "balanced pole": (4, 2), "double pendulum": (6, 3), "drone": (12, 16)}
names = [f"{name}, m = {m}" for name, (m, _) in tasks.items()]
exact = [np.broadcast_to(0.0, [10] * m + [actions]).nbytes for m, actions in tasks.values()]

fig, ax = vl.figure(size=(9, 2.8))
ax.barh(names, [float(size_of(10, *task)) for task in tasks.values()], 0.6, label=whose)
ax.vlines(exact, np.arange(4) - 0.45, np.arange(4) + 0.45, label="NumPy's count", **plots.EXACT)
ax.axvline(16e9, color=plots.RED, linewidth=1, label="a laptop, 16 GB")
ax.set(xlim=(1, 1e18), xscale="log", xlabel="bytes", title="Tables with only 10 bins a dimension")
ax.legend(loc="lower right")
vl.show(fig, alt="Three tables fit easily in a laptop. The drone's is thousands of times too big.")

# %% [markdown]
# Six dimensions fit in a laptop, and twelve do not. Board games need no bins, since their states are finite already, but they
# are larger still:
#
# - **Backgammon** has about $10^{20}$ states. One value for each would fill 800 million disks of a terabyte.
# - **Go** has about $10^{170}$. The observable universe has about $10^{80}$ atoms.
#
# Suppose that memory were free. Each entry must still be *learned*, and that takes at least one visit. At a billion new positions a
# second, one pass through backgammon lasts 3,000 years.
#
# Yet programs that learn values play both games at the level of champions. They judge positions that they have never seen.

# %% [markdown]
# ## 2 · Infinitely many states
#
# The car of the opening picture is the **mountain car**. Its engine is too weak to climb straight to the flag.
#
# | | |
# |---|---|
# | State | position, from −1.2 to 0.5, and velocity, from −0.07 to 0.07 |
# | Actions | reverse, coast, forward |
# | Reward | −1 for every step, until the flag at 0.5 |
# | Start | at rest, near the bottom of the valley |
#
# Position and velocity are real numbers, so the car hardly ever meets the same state twice. To use a table we must **discretise**:
# treat all the states in one cell as the same.

# %% [markdown] tags=["for-1.2"]
# ### Finding the cell
#
# Take $s_j$, one of the state's numbers, and cut its range from `low` to `high` into $n$ equal bins, numbered from 0. To find its bin, ask
# what share of the range lies below it, multiply by $n$, and round down:
#
# $$\text{bin} = \left\lfloor \frac{s_j - \text{low}}{\text{high} - \text{low}}\; n \right\rfloor \tag{1.2}$$
#
# With 10 bins from −1.2 to 0.5, the position −0.4 has the share $0.8 / 1.7 = 0.47$, so it is in bin 4.
#
# A state's cell is the list of its bins, one for each dimension.

# %% [markdown]
# ### Exercise 1.2 · A state's cell · 8 min
#
# `state`, `low` and `high` are arrays with an entry for each dimension, and `bins` is one integer. Return the state's bins, as integers
# from 0 to `bins - 1`.
#
# - A number on the edge between two bins belongs to the upper one.
# - A number at `high` belongs to the last bin. What does (1.2) make of it?
# - A number outside its range belongs to the nearest bin.
#
# By hand first: with 4 bins from −2 to 6, the numbers 1.5, 2, 6 and −5 are in the bins 1, 2, 3 and 0.


# %%
def cell_of(state, low, high, bins):
    """Return the bin of each dimension, as an array of integers."""
    ### BEGIN SOLUTION
    share = (state - low) / (high - low)
    index = np.floor(share * bins)
    return np.clip(index, 0, bins - 1).astype(int)
    ### END SOLUTION


# %%
vl.check("1.2", cell_of)

# %% [markdown]
# A skilled driver pushes the way that the car is already moving, as you would push a swing. In the plane of position and velocity,
# the drive is a spiral. Your cells should cover all of it, and none should stick out of the grid.

# %%
car = vl.MountainCar(max_steps=None, right=0.5)
low, high = np.array([-1.2, -0.07]), np.array([0.5, 0.07])
REVERSE, COAST, FORWARD = range(3)
drive = vl.collect(car, lambda s: FORWARD if s[1] >= 0 else REVERSE, episodes=1, seed=seed)
assert len(drive) < 130

locate, whose = vl.yours("1.2", cell_of)
fig, ax = vl.figure(size=(9, 3.7))
grids.shade(ax, [locate(state, low, high, 10) for state in drive.next_states], 10, whose)
ax.plot(*drive.next_states.T, ".", color="black", markersize=4, label="states of the drive")
ax.set_title("One drive to the flag, and the cells that it passes")
ax.legend(loc="upper left", bbox_to_anchor=(1, 1))
vl.show(fig, alt="A spiral of states runs from the valley to the flag, through shaded cells.")

# %% [markdown]
# ### How fine a grid?
#
# Now let an agent learn to drive, with a table of $\hat q$. It uses tabular **Sarsa**: after each step, it moves $\hat q(S,A)$ a tenth of the way
# towards $R + \gamma\,\hat q(S',A')$. The primes mark the next state and action, and $\gamma = 0.99$.
#
# The agent takes the *greedy* action, the one that looks best, except on a tenth of its steps, when it picks at random. We cut an episode off after 1,000 steps.
#
# **Predict.** A finer grid describes the car more exactly. Given 100,000 steps of training, which drives best: 2, 8, 32 or 128 bins?


# %%
def final_length(run):
    """Return the mean length of the episodes in the last fifth of training."""
    return run.lengths[np.cumsum(run.lengths) > 0.8 * run.steps].mean()


limited = vl.MountainCar(max_steps=1000, right=0.5)
resolutions = [2, 4, 8, 16, 32, 64, 128]
tables = [vl.Table(limited, bins) for bins in resolutions]
settings = {"alpha": 0.1, "epsilon": 0.1, "gamma": 0.99, "runs": 20, "seed": seed}
final = {}
for steps in (100_000, 500_000):
    curves = vl.sweep(vl.sarsa, limited, tables, steps=steps, measure=final_length, **settings)
    final[steps] = np.transpose([curve.values for curve in curves])

# %%
fig, ax = vl.figure(size=(9, 3.7))
for (steps, lengths), colour in zip(final.items(), plots.shades(3)[1:], strict=True):
    plots.band(ax, resolutions, lengths, f"{steps:,} steps", color=colour, marker="o")
ax.set(xscale="log", xlabel="bins per dimension", ylabel="steps in a late episode", ylim=(0, 1050))
ax.set(title="The best grid is neither the coarsest nor the finest")
ax.set_xticks(resolutions, resolutions)
ax.yaxis.set_major_formatter("{x:,g}")
ax.minorticks_off()
ax.legend(title="mean of 20 runs, 95% interval", loc="upper left", bbox_to_anchor=(1, 1))
vl.show(fig, alt="Two U-shaped curves. The best grid has 8 bins, or 16 with five times the steps.")

brief, long = (lengths.mean(axis=0) for lengths in final.values())
assert all(means.min() < 0.6 * min(means[0], means[-1]) for means in (brief, long))
assert brief.argmin() < long.argmin() and brief[2] < brief[[0, 4, 6]].min()

# %% [markdown]
# Eight bins. The two ends fail for different reasons.
#
# **Too fine:** 128 bins make 49,152 entries, so 100,000 steps give each of them two visits on average. More experience cures that: with five times as
# many steps, the best grid moves to the right.
#
# **Too coarse:** states that have very different futures must share one entry. More experience cannot separate them.

# %%
vl.explore("grid resolution")

# %% [markdown]
# **Try this.**
# - Choose *Too fine*. Can you still see the rule "push the way you are moving"? White cells were never updated.
# - Choose *In a hurry*, and find the best number of bins. Find it again for 600,000 steps.
# - Give 5 bins 300,000 steps, and then 600,000. Does it help? Do the same for 32 bins.

# %% [markdown]
# ### Cells are not Markov
#
# The skilled driver needs only the sign of the velocity, so even 2 bins can *hold* its policy. Why did Sarsa not find it?
#
# Tabular methods rely on the **Markov property**: given the present state and action, the past tells you nothing more about what comes next.
# Position and velocity have that property. It is tempting to think that their cells inherit it.
#
# **Predict.** A car is driven at random, and all you see is its cell. Does it help to know how long it has been there?

# %%
states = vl.collect(car, steps=300_000, seed=seed).states
corner = low + np.array([3, 5]) * (high - low) / 8  # of one cell in a grid of 8 by 8
inside = np.all((corner <= states) & (states < corner + (high - low) / 8), axis=1)
crossings = np.flatnonzero(np.diff(inside, prepend=False))  # in, out, in, out, ...
stays, spent = np.diff(crossings)[::2], np.arange(1, 11)
leaving = np.array([np.mean(stays[stays >= k] == k) for k in spent])

fig, ax = vl.figure(size=(7.5, 3.2))
ax.bar(spent, leaving, label=f"{len(stays):,} passes through one cell")
ax.axhline(1 / stays.mean(), label="flat, if cells were Markov", color=plots.GREY)
ax.set(xlabel="steps spent in the cell so far", ylabel="chance of leaving now", xticks=spent)
ax.set(title="The same cell, but not the same future", ylim=(0, 1))
ax.legend(loc="upper left")
vl.show(fig, alt="The chance of leaving is below 0.2 at first, and rises to 0.8 after ten steps.")
assert leaving[-1] > 0.6 and leaving[:5].max() < 0.25

# %% [markdown]
# It helps a lot. A car that has just come in is usually far from the exit, and one that came in ten steps ago is about to leave.
# The past reveals *where in the cell* the car is, which is just what we threw away.
#
# So the guarantees of tabular learning do not carry over to a grid. In a large cell, most steps lead back to the same cell, whatever the action.
# The actions then look alike, and Sarsa can hardly rank them.
#
# A grid is therefore already an approximation, and not always a good one.

# %% [markdown] tags=["for-1.3"]
# ## 3 · Learning one entry at a time
#
# Tabular methods share one rule. After a visit to $s$, form a **target** $U$, a noisy guess at its value. Then move the entry
# part of the way there:
#
# $$\hat v(s) \leftarrow \hat v(s) + \alpha\,\big[U - \hat v(s)\big] = (1-\alpha)\,\hat v(s) + \alpha\,U \tag{1.3}$$
#
# The **step size** $\alpha$ lies between 0 and 1. Monte Carlo methods use the return that followed, $U = G_t$.
# Temporal-difference (TD) methods use $U = R_{t+1} + \gamma\,\hat v(S_{t+1})$.

# %% [markdown]
# ### Exercise 1.3 · The table update · 5 min
#
# Apply (1.3) to entry `i` of the array `v`, counting from 0. Return the whole new table.
#
# By hand first: let $\hat v = (1, 2, 3)$. The target 6 for entry 1, with $\alpha = 0.25$, gives $0.75 \cdot 2 + 0.25 \cdot 6 = 3$.
# The table becomes $(1, 3, 3)$.


# %%
def table_update(v, i, target, alpha):
    """Return the new table. Leave the array `v` itself as it was."""
    ### BEGIN SOLUTION
    v = v.copy()
    v[i] = (1 - alpha) * v[i] + alpha * target
    return v
    ### END SOLUTION


# %%
vl.check("1.3", table_update)

# %% [markdown]
# ### A problem whose answer we know
#
# To judge a learner we need the true values. They can be computed for the **1,000-state random walk**, which we will use
# up to notebook 05.
#
# The states lie in a row, and each episode starts at number 500. A step jumps to one of the 100 states on the left or the 100 on the right, all equally likely.
# Falling off the left end pays −1, and off the right end +1. Other steps pay nothing, and $\gamma = 1$.
#
# There are no actions to choose. We only want to predict: how will an episode that is now in $s$ end, on average?

# %%
problem = vl.RandomWalk(states=1000, jump=100)
true_values = vl.exact.values(problem, gamma=1.0)
mu = vl.exact.on_policy_distribution(problem)

fig, axes = vl.figure(1, 3, size=(10.5, 2.9), width_ratios=[2.3, 1, 1])
walk.diagram(axes[0], problem)
axes[0].set_title("The random walk")
axes[1].plot(problem.observations, true_values, **plots.EXACT)
axes[1].set(xlabel="state", ylabel="v(s)", title="True values")
axes[2].fill_between(problem.observations, 100 * mu, color=plots.GREY)
axes[2].set(xlabel="state", ylabel="μ(s), in %", title="Share of the time", ylim=(0, 1.5))
for ax in axes[1:]:
    ax.xaxis.set_major_formatter("{x:,g}")
vl.show(fig, alt="The walk, its nearly straight values from −0.92 to 0.92, and its visits' shares.")

# %% [markdown]
# ### One number for the error
#
# `vl.exact` solves the walk's equations by linear algebra, with no sampling. A dashed black line always shows such an exact answer.
#
# It also gives $\mu(s)$, the share of all time steps that are spent in $s$, called the **on-policy distribution**. The spike is the start.
# Errors matter more where we are more often, so the **value error** weighs them by $\mu$:
#
# $$\mathrm{VE} = \sum_s \mu(s)\,\big[v_\pi(s) - \hat v(s)\big]^2 \tag{1.4}$$
#
# We report its root, √VE, which is in the units of the values. By hand: two states with $\mu = (0.9, 0.1)$ and the errors $(0, 1)$ have
# $\mathrm{VE} = 0.1$, so √VE is 0.32.

# %%
print(f"A table of zeros has √VE = {np.sqrt(mu @ true_values**2):.3f}")
print(f"An episode lasts {vl.exact.episode_length(problem):.0f} steps on average")

# %% [markdown]
# We learn by Monte Carlo. Only the last step pays, so every visit in an episode has the same return, −1 or +1.
#
# On an entry's $k$-th visit we take $\alpha = 1/k$. Then (1.3) keeps the plain average of its targets: the targets 1, 1 and −1 give the estimates
# $1$, $1$ and $\tfrac23 \cdot 1 + \tfrac13 \cdot (-1) = \tfrac13$.
#
# **Predict.** After 200 episodes, a state has had 17 visits on average. Will the table look like the dashed line?

# %%
update, whose_update = vl.yours("1.3", table_update)
data = vl.collect(problem, episodes=200, seed=seed)
returns = np.repeat(data.episodes().returns, data.episodes().lengths)  # one for each visit


def learn(entries):
    """Learn a table with so many entries, and return the value that it gives each state."""
    entry = np.arange(1000) * entries // 1000  # the entry that each state uses
    v, visits = np.zeros(entries), np.zeros(entries)
    for i, G in zip(entry[data.states - 1], returns, strict=True):
        visits[i] += 1
        v = np.array(update(v, i, G, 1 / visits[i]))
    return v[entry]


def draw(ax, entries):
    with np.errstate(all="ignore"):  # a wrong answer may overflow
        estimates = learn(entries)
        error = vl.exact.rms_error(problem, estimates)
    ax.plot(problem.observations, estimates, ".", color=plots.ORANGE, ms=4, label=whose_update)
    ax.plot(problem.observations, true_values, label="true values", **plots.EXACT)
    title = f"{entries:,} entries, 200 episodes: √VE = {error:.2g}"
    ax.set(xlabel="state", ylabel="value", ylim=(-1.1, 1.6), yticks=[-1, 0, 1], title=title)
    ax.xaxis.set_major_formatter("{x:,g}")
    ax.legend(loc="upper left", ncols=2, columnspacing=1)


# %%
fig, ax = vl.figure()
draw(ax, entries=1000)
vl.show(fig, alt="The table's 1,000 estimates form a wide, noisy cloud around the true line.")

# %% [markdown]
# It is a cloud. An average of $k$ independent returns of ±1 is off by up to about $1/\sqrt k$, which is 0.24 for $k = 17$.
#
# You can see the line through that cloud at a glance, because you assume that neighbours have similar values. The table assumes nothing.
# Shuffle the states' numbers, and it would learn exactly as well. Each entry has to be learned apart, from its own visits.

# %% [markdown]
# ## 4 · Experience does not fill the table
#
# How many steps does it take to visit most of the $N = n^m$ cells? Start with a kind world, where each step drops us into a cell chosen uniformly at random.
#
# One step misses a given cell with probability $1 - 1/N$. So $t$ independent steps all miss it with probability $(1 - 1/N)^t$. That holds for every cell, so
#
# $$\text{expected share visited} = 1 - \left(1 - \tfrac1N\right)^t \approx 1 - e^{-t/N} \tag{1.5}$$
#
# The approximation uses $1 - 1/N \approx e^{-1/N}$, for large $N$. So $N$ steps visit 63% of the cells, and $3N$ steps 95%.

# %% [markdown]
# ### Exercise 1.4 · The share of cells ever visited · 7 min
#
# Each row of the integer array `cells` is the cell of one step, with a column for each dimension. Every dimension has `bins` bins.
# Return the share of all the grid's cells that appear at least once, from 0 to 1.
#
# By hand first: the rows (0, 1), (1, 0), (0, 1) and (0, 2) name three different cells. With 5 bins the grid has 25, so the share is 0.12.


# %%
def visited_share(cells, bins):
    """Return the share of the grid's cells that were visited."""
    ### BEGIN SOLUTION
    return len(np.unique(cells, axis=0)) / bins ** cells.shape[1]
    ### END SOLUTION


# %%
vl.check("1.4", visited_share)

# %% [markdown]
# **Predict.** In the kind world, with 10 bins, 10,000 steps easily cover two dimensions. In how many dimensions do they cover only 1%?

# %%
share_of, whose = vl.yours("1.4", visited_share)
rng, dimensions = np.random.default_rng(seed), np.arange(1, 8)
shares = [share_of(rng.integers(10, size=(10_000, m)), 10) for m in dimensions.tolist()]
expected = 1 - (1 - 0.1**dimensions) ** 10_000

fig, ax = vl.figure(size=(9, 3.2))
ax.bar(dimensions, shares, 0.6, label=whose)
ax.hlines(expected, dimensions - 0.4, dimensions + 0.4, label="exact, by (1.5)", **plots.EXACT)
ax.set(xlabel="m, dimensions", ylabel="share of cells visited", ylim=(0, 1.1))
ax.set_title("10,000 evenly spread steps, with 10 bins a dimension")
ax.legend(loc="upper right")
vl.show(fig, alt="The share is 1 up to three dimensions, 0.63 at four, 0.1 at five, 0.01 at six.")
assert round(expected[5], 2) == 0.01

# %% [markdown]
# In six. Once the cells outnumber the steps, each further dimension divides the share by ten.
#
# A real agent is worse off. To reach a new cell it has to drive there, through cells that it has seen before. And one visit
# is only a start: the walk's entries were still poor after 17.

# %%
vl.explore("spreading visits")

# %% [markdown]
# **Try this.**
# - Press play. Where does the random driver spend its time? The flag is at the right edge.
# - Choose *Dropped anywhere*. Does (1.5) hold? Double the bins: how many more steps does the same share take?
# - Choose *A skilled driver*. Most cells stay white for good. When would that matter, and when not?

# %% [markdown]
# ## 5 · The way out: share
#
# The walk's table had plenty of data, about 17,000 visits, but it split them 1,000 ways. Let us split them ten ways. States 1 to 100 share one
# number, states 101 to 200 the next, and so on. Such a shared number is called a **weight**.
#
# Nothing else changes: the same episodes, and your same `table_update`.
#
# **Predict.** Ten weights cannot even draw the true line. Will √VE rise or fall?

# %%
fig, axes = vl.figure(1, 2, size=(10.5, 3.6), sharey=True)
draw(axes[0], entries=1000)
draw(axes[1], entries=10)
vl.show(fig, alt="Beside the table's cloud, ten weights form a staircase near the true line.")

groups = vl.Aggregation(problem, groups=10)
floor = vl.exact.rms_error(problem, groups, vl.exact.best_weights(problem, groups, gamma=1.0))
print(f"The best that ten such weights can ever do is √VE = {floor:.4f}")

# %% [markdown]
# It falls. Each visit now teaches a hundred states at once, including some that were never visited. This is **generalisation**.
#
# It has a price. A staircase is not a line, so its error can never go below 0.054. We call that its **floor**. The table's
# error goes to zero in the end.
#
# If the whole staircase sits a little high or low, that is luck: more of the 200 episodes left by one end than by the other.

# %% [markdown]
# That was one run on one walk. For the real test we let the walk grow, from 100 states to 3,000. A jump always reaches a tenth of the row, so the
# task keeps its shape, and is only cut more finely.
#
# **Predict.** With 30 times the states, how many more episodes does the table need to reach √VE = 0.1? And the ten weights?

# %%
checkpoints = np.geomspace(10, 5000, 28).astype(int)


def errors(problem, seed):
    """Return √VE at each checkpoint: a row for the table, and one for ten weights."""
    size, data = problem.states, vl.collect(problem, episodes=5000, seed=seed)
    episodes, rows = data.episodes(), []
    returns, ends = np.repeat(episodes.returns, episodes.lengths), np.cumsum(episodes.lengths)
    for entries in (size, 10):
        entry = np.arange(size) * entries // size
        used, averages = entry[data.states - 1], []
        for t in ends[checkpoints - 1]:  # α = 1 / k is an average, so take it in one go
            visits = np.bincount(used[:t], minlength=entries)
            averages.append(np.bincount(used[:t], returns[:t], entries) / np.maximum(visits, 1))
        rows.append(vl.exact.rms_error(problem, np.array(averages)[:, entry]))
    return rows


walks = [vl.RandomWalk(size) for size in (100, 300, 1000, 3000)]
seeds = 20 * seed + np.arange(20)
results = np.array([[errors(each, int(s)) for s in seeds] for each in walks])

# %%
fig, axes = vl.figure(1, 2, size=(10.5, 3.8), sharey=True)
for k, title in enumerate(["A table: more states, more data", "Ten weights: any size alike"]):
    for each, runs, colour in zip(walks, results[:, :, k], plots.shades(4), strict=True):
        plots.band(axes[k], checkpoints, runs, f"{each.states:,} states", color=colour)
    axes[k].axhline(0.1, color=plots.GREY, linewidth=1)
    axes[k].set(xscale="log", xlabel="episodes", ylabel="√VE", ylim=(0, 0.8), title=title)
    axes[k].xaxis.set_major_formatter("{x:,g}")
axes[1].axhline(floor, label="floor for 1,000 states", **plots.EXACT)
axes[1].legend(title="mean of 20 runs, 95% interval")
vl.show(fig, alt="A table's error falls later as states are added. Ten weights' curves coincide.")

reached = results.mean(axis=1) < 0.1
table_needs, weights_need = checkpoints[reached.argmax(axis=-1)].T
assert reached[..., -1].all() and table_needs[-1] > 4 * table_needs[0]
assert (results[2, :, 1, 13] < results[2, :, 0, 13]).mean() > 0.8  # 1,000 states, 200 episodes
assert weights_need.max() < 700 and table_needs[-1] > 2000
overall, at_last = results.mean(axis=(1, 3)), results[..., -1].mean(axis=1)
assert overall[:, 1].max() < 1.3 * overall[:, 1].min() and at_last[0, 0] < at_last[0, 1]

# %% [markdown]
# The table needs a few hundred episodes for the smallest walk, and about 3,000 for the largest. The ten weights need a few hundred, whatever the size.
#
# **The data that you need depends on how many numbers you learn, not on how many states there are.** That holds as long as those numbers can
# describe the values well enough.

# %% [markdown]
# Early on, the table is *worse* than the 0.405 of a table of zeros. An entry with one visit holds
# −1 or +1, and nothing tempers it.
#
# At the far right, on the smaller walks, the table has overtaken the weights, which are stuck at their floor. Sharing trades
# exactness in the long run for speed now. In a large problem, the long run never comes.

# %% [markdown]
# ### From a table to a function
#
# The groups are just a coarse grid, and in twelve dimensions even a coarse grid is too large. So we keep the idea, and drop the grid. Let the estimate be *any* function
# of the state and of a vector $w$ of weights:
#
# $$\hat v(s, w) \approx v_\pi(s), \qquad \hat q(s, a, w) \approx q_\pi(s, a) \tag{1.6}$$
#
# There are far fewer weights than states, so changing one changes the values of many states. For the walk, two weights could draw a straight line.
#
# Which functions should we choose, how do we learn their weights, and what can go wrong? That is the rest of the course.

# %% [markdown]
# ## Takeaways
#
# - A table keeps a separate estimate for every state. It is quick and can be exact, but each entry needs its own memory and its own visits.
# - A grid of $n$ bins in $m$ dimensions has $n^m$ cells. Dimension hurts far more than resolution, and experience often runs out before memory does.
# - A fine grid needs too much experience, and a coarse one confuses states. Cells are not Markov.
# - Shared weights generalise to unvisited states. The price is an error that no amount of data removes.
# - √VE measures the error, and weighs each state by the time spent in it.

# %% [markdown]
# ## Questions
#
# <details><summary><b>Someone gives you a computer with unlimited memory. Can a table now learn Go?</b></summary>
#
# No. An entry learns only from visits to its own position. After the opening, almost every position of a game is one that you have
# never seen, so its entry still holds its first guess.
# </details>
#
# <details><summary><b>You shuffle the walk's state numbers before you form the ten groups. What happens?</b></summary>
#
# Each group now holds states from all over the row, so all ten weights end up near 0, and √VE stays near 0.4. Sharing helps only among states
# whose values are alike. The table would not notice the shuffle.
# </details>
#
# <details><summary><b>Each weight gets 100 times the visits of a table's entry. Why does it not learn 100 times as fast?</b></summary>
#
# The visits of one episode all have the same return. So 200 episodes are only 200 tosses of a coin, however many steps they hold.
# And the floor uses up part of the error that we allow, so the weights' noise must be smaller than the table's.
# </details>

# %% [markdown]
# ## Reading
#
# - Sutton and Barto, *Reinforcement Learning: An Introduction*, 2nd edition (2018): Sections 9.1 to 9.3, and Examples 9.1 and 10.1.
# - Bellman, *Dynamic Programming* (1957), for the curse of dimensionality.
# - Tesauro, *Temporal Difference Learning and TD-Gammon* (1995), for backgammon without a table.
#
# **Next:** a staircase is the crudest way to share. [Notebook 02](02_tabular_vs_parametric.ipynb) builds better ones.
