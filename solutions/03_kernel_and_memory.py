# %% [markdown]
# # 03 · Kernels and memory: what if we keep the data?
#
# We drove the mountain car of [notebook 01](01_scaling.ipynb) to its flag from 200 different states,
# and wrote down the return of each drive. Now it stands
# in a state that we never tried. What is that state worth? You can guess from the picture, with no weights
# and no training. This notebook turns your guess into a method.
#
# By the end you will be able to estimate values from stored examples, choose how widely to average, decide
# what a full memory should forget, and find the memory hidden in every linear model.
#
# *About 90 minutes. Stuck on an exercise? Run `vl.hint("3.1")`, up to three times.*

# %% tags=["setup"]
import numpy as np
import valuelab as vl
from gymnasium.spaces import Box
from valuelab import plots
from valuelab.explorers import contest
from valuelab.explorers.ch03_search import distances_computed
from valuelab.plots import memory as pictures
from valuelab.plots import mountain_car

seed = vl.course_seed()

# %%
car, rng = vl.MountainCar(max_steps=None, right=0.5), np.random.default_rng(seed)


def drive(state):
    """Push the way the car is moving until it reaches the flag. Return the sum of the rewards."""
    total, arrived = 0, False
    while not arrived:
        state, reward, arrived, _ = car.step(state, 2 if state[1] >= 0 else 0, rng)
        total += reward
    return total


starts = rng.uniform([-1.2, -0.07], [0.5, 0.07], (200, 2))
returns = np.array([drive(state) for state in starts])
fig = pictures.remembered_drives(starts, returns, query=(-0.7, 0.05))
vl.show(fig, alt="The car, and 200 states coloured by their returns. A star marks a new state.")

# %% [markdown]
# ## 1 · Ask the neighbours
#
# You probably looked at the dots beside the star, and ignored the rest.
#
# The approximators of [notebook 02](02_tabular_vs_parametric.ipynb) are *parametric*: they press all experience into
# a fixed number of weights. A **memory** keeps the examples themselves. It is **nonparametric**, since its size and
# shape grow with the data.
#
# Learning is just storing. The work is put off until someone asks about a state, the **query**, so the method is
# called **lazy**. And each answer is **local**: it has to fit near the query, and nowhere else.

# %% [markdown] tags=["for-3.1", "for-3.2", "for-3.3"]
# ### A memory of examples
#
# A memory $\mathcal M$ holds $n$ **examples** $(s_i, U_i)$. Each is a state and a **target**: an estimate of that
# state's value, such as the return that followed it. From them we compute $\hat v(s, \mathcal M)$, the estimated value
# of a query $s$.
#
# A state has $m$ coordinates. In NumPy:
#
# | Array | Shape | Holds |
# |---|---|---|
# | `states` | (n, m) | $s_i$ in row $i$ |
# | `targets` | (n,) | $U_i$ |
# | `query` | (m,) | $s$ |

# %% [markdown] tags=["for-3.1"]
# ### What counts as near?
#
# The **nearest neighbour** method returns the target of the closest example. With **k nearest neighbours**, we
# average the targets of the $k$ closest.
#
# But closest in what units? The car's position spans 1.7, and its velocity only 0.14. To give each a fair say, divide
# each difference by that coordinate's range, its *scale*. Then take the straight-line distance:
#
# $$\text{distance}(s, s') = \sqrt{\sum_{j=1}^m \left(\frac{s_j - s'_j}{\text{scale}_j}\right)^2} \tag{3.1}$$
#
# Here $s_j$ is coordinate $j$ of one state, while $s_i$ is the whole state of example $i$.

# %% [markdown]
# ### Exercise 3.1 · k nearest neighbours · 8 min
#
# Return the mean target of the `k` examples nearest to `query` by (3.1), or of all if there are fewer than `k`.
# The array `scale` has an entry for each coordinate. Break ties as you like.
#
# By hand first: the states $(2, 0)$ and $(0, 0.1)$ have the targets 5 and 8, and the query is $(0, 0)$. The second looks
# far closer. But with the scale $(10, 0.2)$, the distances are $0.2$ and $0.5$. So $k = 1$ gives 5, and $k = 2$ gives 6.5.


# %%
def nearest_neighbours(states, targets, query, k, scale):
    """Return one number: the estimated value of `query`."""
    ### BEGIN SOLUTION
    distances = np.linalg.norm((states - query) / scale, axis=1)
    nearest = np.argsort(distances)[:k]
    return targets[nearest].mean()
    ### END SOLUTION


# %%
vl.check("3.1", nearest_neighbours)

# %% [markdown]
# With $k = 1$, each example owns the patch of states that are nearest to it. We colour the whole plane with your function,
# once with the ranges as the scale, and once in raw units.
#
# **Predict.** What shape will the patches have in raw units?

# %%
estimate, whose = vl.yours("3.1", nearest_neighbours)
plane = mountain_car.state_grid(40).reshape(-1, 2)
maps = {"True values": np.array([drive(state) for state in plane])}
for name, scale in {"Scaled": np.array([1.7, 0.14]), "Raw units": np.ones(2)}.items():
    maps[name] = np.array([estimate(starts, returns, s, 1, scale) for s in plane])
fig = pictures.value_maps(maps, title=f"The nearest of 200 examples: {whose}")
vl.show(fig, alt="The true values form a spiral. Scaled, we get a mosaic; raw, tall stripes.")

memories = vl.Memory(car, k=1), vl.Memory(car, k=1, low=0, high=1)  # the library's: scaled, raw
guesses = np.array([memory.fit(starts, returns).predict(plane) for memory in memories])
misses = abs(guesses - maps["True values"]).mean(axis=1)
assert misses[1] > 1.3 * misses[0]

# %% [markdown]
# Tall stripes. In raw units velocity hardly counts, so a car racing right borrows the value of one racing left.
#
# Scaled, 200 examples make a fair mosaic of the spiral, with no features designed and no step size tuned. It is worst where
# the values jump: there, a little more speed would save a whole swing. The distance is now
# the thing that you design: it says which states should have similar values.
#
# From here on we take the states to be scaled already, by (2.4), and write $s$ for $\tilde s$. The library's `vl.Memory`
# does that for you.

# %% [markdown]
# ## 2 · Let every example vote
#
# The car's returns were exact. Most returns are noisy, and a single neighbour hands its noise straight on. Averaging $k$ of them
# helps, but crudely: the $k$-th neighbour has a full vote, and the next has none.
#
# To study noise, we invent a value function that we know, a wave on the states from 0 to 1. Each target is the true value plus
# noise, with the standard deviation $\sigma = 0.3$.

# %%
line, grid = Box(0, 1, (1,)), np.linspace(0, 1, 51)


def wave(s):
    return np.cos(2 * np.pi * s)


def noisy_examples(n):
    s = rng.random(n)
    return s[:, None], wave(s) + rng.normal(0, 0.3, n)


# %% [markdown] tags=["for-3.2", "for-3.3"]
# ### A kernel measures relevance
#
# A **kernel** $K(s, s')$ says how relevant an example at $s'$ is to a query at $s$. The usual one is the Gaussian:
#
# $$K(s, s') = \exp\left(-\frac{\lVert s - s'\rVert^2}{2h^2}\right) \tag{3.2}$$
#
# It is the bump of [notebook 02](02_tabular_vs_parametric.ipynb), now centred on an example. $\lVert s - s'\rVert$ is the straight-line distance, and the
# **bandwidth** $h$ sets the reach: relevance is 1 at the query, 0.61 at the distance $h$, and 0.01 at $3h$.
#
# We write $K_i$ for $K(s, s_i)$.

# %% [markdown]
# It is tempting to weigh each target by its relevance, and add them up:
#
# $$\hat v(s, \mathcal M) \overset{?}{=} \sum_i K_i\, U_i$$
#
# Try it on two examples: the states 0 and 1, with the targets 2 and 6. For the query $s = 0$ and $h = 0.5$, the relevances are
# $1$ and $e^{-2} = 0.135$. The sum is $2 + 0.135 \cdot 6 = 2.81$, which looks plausible.
#
# **Predict.** The agent meets both examples again, and stores them again. What should happen to the estimate? What does?

# %% [markdown] tags=["for-3.2"]
# ### The kernel average
#
# The plain sum $\sum_i K_i U_i$ doubles if every example is stored twice, although no value has changed.
#
# Instead, ask which single number $w_0$ fits the relevant targets best. It minimises $\sum_i K_i (U_i - w_0)^2$. Setting the derivative to zero
# gives $\sum_i K_i (U_i - w_0) = 0$, and solving for $w_0$ gives our estimate:
#
# $$\hat v(s, \mathcal M) = \frac{\sum_i K_i\, U_i}{\sum_i K_i} \tag{3.3}$$
#
# Each example gets the **share** $K_i / \sum_j K_j$ of the vote, and the shares add up to 1. Nearest neighbours are a special case,
# where every $K_i$ is 0 or 1.

# %% [markdown] tags=["for-3.2"]
# ### Far from all the data
#
# Call the exponent's size the *cost*: $K_i = e^{-\text{cost}_i}$. Past a cost of about 745, a computer rounds $K_i$ to 0.
# If that happens to every example, (3.3) becomes $0/0$. It takes a gap of only $39h$.
#
# The formula itself is sound. Multiplying every $K_i$ by one number changes no share, since that number cancels. And multiplying
# by $e^{y}$ is the same as subtracting $y$ from every cost:
#
# $$e^{y}\, K_i = e^{-(\text{cost}_i - y)}$$
#
# So we may shift the costs to wherever the computer can handle them.

# %% [markdown]
# ### Exercise 3.2 · The kernel average · 10 min
#
# Return (3.3) with the Gaussian kernel (3.2). Your answer must be right however far the query is from the data.
#
# By hand first: the states 0 and 1 have the targets 2 and 6. With $s = 0$ and $h = 0.5$, the costs are 0 and 2, so
# $\hat v = 2.81 / 1.135 = 2.48$.
#
# With $s = 9$ and $h = 0.1$, the costs are 4,050 and 3,200. The second example is $e^{850}$ times as relevant as the first, so $\hat v = 6$.


# %%
def kernel_average(states, targets, query, h):
    """Return one number: the estimated value of `query`."""
    ### BEGIN SOLUTION
    cost = ((states - query) ** 2).sum(axis=1) / (2 * h**2)
    relevance = np.exp(cost.min() - cost)
    return relevance @ targets / relevance.sum()
    ### END SOLUTION


# %%
vl.check("3.2", kernel_average)

# %%
average, whose = vl.yours("3.2", kernel_average)
s, U = noisy_examples(400)
wide = np.linspace(-0.3, 1.7, 200)
averages = [average(s[:100], U[:100], query, 0.04) for query in wide[:, None]]
K = np.exp(-((grid - s) ** 2) / (2 * 0.04**2))  # a row for each example
sums = {n: U[:n] @ K[:n] for n in (25, 100, 400)}

fig = pictures.average_and_sums((s[:100], U[:100]), (wide, averages), sums, wave(grid), whose)
vl.show(fig, alt="The average follows the wave, and is level beyond it. The sum grows with n.")
assert abs(sums[400]).max() > 3 * abs(sums[25]).max()

# %% [markdown]
# The average follows the wave through the noise. Far outside the data it tends to the nearest example's target, and gives no
# sign that it is guessing. It can never leave the range of its targets.
#
# The plain sum mostly measures how many examples there are. When you meet $\sum_i K_i U_i$ as the formula for a weighted average,
# check that the $K_i$ have been made to add up to 1.
#
# In the explorer, only the $k$ nearest examples vote, each by its kernel. An example "has a say" if its share is over 1% of the largest.

# %%
vl.explore("kernels and neighbours")

# %% [markdown]
# **Try this.**
# - Choose *Nearest neighbour*, and raise $n$ to 1,000. Why does the error stay near 0.3?
# - Compare *Too narrow* with *Too wide*. Which follows the noise, and which flattens the wave?
# - Reset, and try every kernel. Then try every bandwidth. Which choice matters more?
# - Reset, and move the query to 0. On which side are its voters? Section 4 comes back to this.

# %% [markdown]
# ## 3 · Is more data always enough?
#
# A memory has no fixed form to hold it back. So one often hears that it gets more accurate as data arrives.
#
# **Predict.** We keep $h = 0.07$, and go from 30 examples to 10,000. Does the error head for zero?

# %% [markdown]
# ### Two ways to be wrong
#
# **Bias** is the error that is left without noise. The voters are not *at* the query. For one that is nearby, Taylor's
# formula gives the value from the slope $v'$ and the curvature $v''$ (these primes are derivatives):
#
# $$v(s_i) \approx v(s) + v'(s)\,(s_i - s) + \tfrac12 v''(s)\,(s_i - s)^2$$
#
# Average this by the shares. With examples spread evenly on both sides, the offset $s_i - s$ averages to 0, and its square to $h^2$. The bias is
# $\tfrac12 v''(s)\,h^2$: peaks are shaved, and valleys filled, whatever $n$ is.
#
# **Variance** is the squared error due to noise. A mean of $k$ independent targets has the variance $\sigma^2/k$. Here the number
# of voters is proportional to $nh$.

# %% [markdown]
# The mean squared error is the squared bias plus the variance. With constants $c_1$ and $c_2$:
#
# $$\text{error}^2 \approx c_1 h^4 + \frac{c_2}{nh} \tag{3.4}$$
#
# For both terms to vanish, $h$ must shrink, but so slowly that $nh$ still grows. The derivative in $h$ is zero where
# $4c_1h^3 = c_2/(nh^2)$, that is, where $h^5 = c_2/(4c_1n)$. So the best choice is
#
# $$h \propto n^{-1/5}, \qquad \text{which gives} \qquad \text{error} \propto n^{-2/5}$$
#
# With 32 times the data, halve the bandwidth, and the error falls to a quarter. Let us test that.


# %%
def wave_error(examples, h):
    values = vl.Memory(line, bandwidth=h).fit(*examples).predict(grid)
    return np.sqrt(np.mean((values - wave(grid)) ** 2))


sizes, errors = np.array([30, 100, 300, 1000, 3000, 10_000]), {}
for name, power in {"$h$ fixed": 0, r"$h \propto 1/n$": 1, r"$h \propto n^{-1/5}$": 0.2}.items():
    widths = 0.07 * (30 / sizes) ** power
    errors[name] = [
        [wave_error(noisy_examples(n), h) for n, h in zip(sizes, widths, strict=True)]
        for _ in range(30)
    ]
everywhere = (np.arange(5000) + 0.5) / 5000  # dense and without noise: the limit of endless data
floor = wave_error((everywhere, wave(everywhere)), 0.07)
print(f"With h = 0.07, endless data leaves an error of {floor:.3f}.")

# %%
fig, ax = pictures.error_curves(sizes, errors, floor=("endless data, $h$ fixed", floor))
ax.set(xlabel="n, examples", title="The error keeps falling only if h shrinks, slowly")
vl.show(fig, alt="The error levels off if h is fixed or shrinks fast. Otherwise it keeps falling.")

fixed, hasty, slow = (np.mean(runs, axis=0) for runs in errors.values())
assert abs(fixed[-1] / floor - 1) < 0.1 and hasty[-1] > floor > 3 * slow[-1]
assert -0.5 < np.polyfit(np.log(sizes[2:]), np.log(slow[2:]), 1)[0] < -0.3  # theory: −2/5

# %% [markdown]
# With $h$ fixed, data removes the noise and leaves the bias. With $h \propto 1/n$, the number of voters never grows, so the noise stays.
# Only the slow schedule keeps gaining, at about the slope that we derived.
#
# In $m$ dimensions the voters number about $nh^m$, and the same steps give an error proportional to $n^{-2/(4+m)}$. Halving the error
# takes about 6 times the data in one dimension, and 128 times in ten. A memory does not escape the curse of dimensionality
# of [notebook 01](01_scaling.ipynb).

# %% [markdown]
# ## 4 · Trouble at the edge
#
# The values of the 1,000-state random walk of [notebook 01](01_scaling.ipynb) rise almost in a straight line, from −0.92 to 0.92.
# A straight line has $v'' = 0$, so there should be hardly any bias.
#
# **Predict.** We store the *exact* value of every state, and use a bandwidth of 100 states. Is the estimate for state 1,000 right, too high
# or too low?

# %%
walk = vl.RandomWalk(states=1000, jump=100)
row, v = walk.observations, vl.exact.values(walk)
level = vl.Memory(walk, bandwidth=0.1).fit(row, v)  # a tenth of the range
print(f"State 1,000 is worth {v[-1]:.2f}. The kernel average says {level.predict(1000):.2f}.")

# %% [markdown] tags=["for-3.3"]
# ### Fit a line, not a level
#
# At an edge of the data, all the voters lie on one side. On a slope they are all too low, or all too high, and so is their average.
#
# The kernel average is the best *constant* near the query. **Locally weighted regression** fits the best *line* there (a plane, if $m > 1$),
# with a height $w_0$ and slopes $g$:
#
# $$\min_{w_0,\,g}\ \sum_i K_i\,\big[\,U_i - w_0 - g \cdot (s_i - s)\,\big]^2 \tag{3.5}$$
#
# States are measured from the query, so the estimate is just the height: $\hat v(s, \mathcal M) = w_0$. The next query gets a line of its own.

# %% [markdown] tags=["for-3.3"]
# This line is a linear model, with the features $x(s_i) = (1,\ s_i - s)$ and the weights $w = (w_0, g)$. The sum in (3.5) becomes
# $\sum_i K_i\,[U_i - w \cdot x(s_i)]^2$.
#
# Its gradient is zero where $\sum_i K_i\,[U_i - w \cdot x(s_i)]\,x(s_i) = 0$. Stack the $x(s_i)$ as the rows of $X$, and put the $K_i$ on the
# diagonal of a matrix $\operatorname{diag}(K)$. Then that condition reads
#
# $$X^\top \operatorname{diag}(K)\,X\,w = X^\top \operatorname{diag}(K)\,U \tag{3.6}$$
#
# This is the best fit (2.8) of [notebook 02](02_tabular_vs_parametric.ipynb), with relevance in place of $\mu$.
# It is $m + 1$ linear equations, however large the memory is.

# %% [markdown]
# ### Exercise 3.3 · Locally weighted regression · 12 min
#
# Return the height $w_0$ that solves (3.5), with the Gaussian kernel (3.2). You may assume that enough examples are near the query to fix
# the line. `np.column_stack`, and `np.linalg.solve` or `np.linalg.lstsq`, may be useful.
#
# By hand first: the states 1 and 2 have the targets 3 and 7, and the query is 0.5. One line passes through both, whatever their relevances.
# Its slope is 4, so $w_0 = 3 - 4 \cdot 0.5 = 1$. No average could give less than 3.


# %%
def local_regression(states, targets, query, h):
    """Return one number: the estimated value of `query`."""
    ### BEGIN SOLUTION
    cost = ((states - query) ** 2).sum(axis=1) / (2 * h**2)
    roots = np.exp(-cost / 2)  # lstsq squares them
    rows = np.column_stack([np.ones(len(states)), states - query])
    fit = np.linalg.lstsq(roots[:, None] * rows, roots * targets, rcond=None)[0]
    return fit[0]
    ### END SOLUTION


# %%
vl.check("3.3", local_regression)

# %%
regress, whose = vl.yours("3.3", local_regression)
queries = np.linspace(1, 1000, 38)
lines = np.array([regress(row[:, None] * 1.0, v, query, 100.0) for query in queries[:, None]])
estimates = {"kernel average": level.predict(queries), f"local line: {whose}": lines}
fig = pictures.edge_bias(v, queries, estimates)
vl.show(fig, alt="The average bends away from the values at both ends. The local line stays close.")

sloped = vl.Memory(walk, bandwidth=0.1, local="linear").fit(row, v)
bias = [memory.predict(1000) - v[-1] for memory in (level, sloped)]
print(f"Bias at state 1,000: {bias[0]:+.3f} for the average, {bias[1]:+.3f} for the line.")
assert abs(bias[1]) < abs(bias[0]) / 5

# %% [markdown]
# The average is too low. At the edge, the offsets $s_i - s$ no longer average to 0. So the slope's term in Taylor's formula survives, and
# the bias is proportional to $h$, not $h^2$. The line removes exactly that term.
# What remains comes from the slight bend in the walk's values.
#
# Edges matter in reinforcement learning, since goals and cliffs often lie there, and the rim of the explored region is an edge too.
#
# The price is noise. A line through a few noisy examples can tilt wildly, and unlike an average it can overshoot every target.

# %% [markdown]
# ### Learning from real returns
#
# So far we handed the memory the walk's true values. Now it must earn them. We play episodes from the middle, and store every state visited,
# with the return that followed: +1 or −1. That is Monte Carlo prediction, with no step size.
#
# A table and ten groups of states are fitted to the same examples, and all three are scored by $\sqrt{\mathrm{VE}}$, as in (1.4).
#
# **Predict.** A state worth 0.2 only ever gets the targets +1 and −1. Can the memory beat 0.0544, the floor of the ten groups?

# %%
groups = vl.Aggregation(walk, groups=10)
models = {"table": vl.Table(walk), "ten groups": groups, "memory, local line": sloped}
episodes, errors = [10, 30, 100, 300, 1000], {name: np.zeros((20, 5)) for name in models}
for run in range(20):
    steps = vl.collect(walk, episodes=1000, seed=1000 * seed + run)
    lengths = steps.episodes().lengths
    G = np.repeat(steps.rewards[steps.terminated], lengths)  # only the last step pays
    for j, count in enumerate(episodes):
        n = lengths[:count].sum()
        for name, model in models.items():
            values = model.fit(steps.states[:n], G[:n]).predict(row)
            errors[name][run, j] = vl.exact.rms_error(walk, values)

# %%
floor = vl.exact.rms_error(walk, groups, vl.exact.best_weights(walk, groups))
fig, ax = pictures.error_curves(episodes, errors, floor=("floor of ten groups", floor))
ax.set(xlabel="episodes", ylabel="√VE", title="A memory learns the walk from returns of ±1")
vl.show(fig, alt="The table is slow. Groups stay above their floor, and the memory goes below it.")
final = {name: runs[:, -1].mean() for name, runs in errors.items()}
assert final["memory, local line"] < floor < final["ten groups"] < final["table"]
print(f"Each episode adds {vl.exact.episode_length(walk):.0f} examples, on average.")

# %% [markdown]
# It can. The memory shares data between states as the groups do, but it has no staircase to be stuck with. (These nearly straight values do
# suit a local line.)
#
# That has a cost. The groups keep ten numbers. The memory keeps some 83,000 examples, and your functions would read every one of them for every
# query.

# %% [markdown]
# ## 5 · Finding the neighbours
#
# **Brute force** computes $n$ distances for each query: the more we know, the slower we answer.
#
# A **k-d tree** (the letters are just its name) sorts the examples into boxes. It halves them along one coordinate, halves each half along the next, and so on. A search
# opens the nearest box first. Once it has $k$ candidates, it skips every box that lies further away than the worst of them. The answer is still exact.
#
# As the measure of work, we count the distances to examples. Going down the tree adds about $\log_2 n$ comparisons.
#
# **Predict.** In two dimensions, what does 64 times the data cost the tree? And in 24?

# %%
vl.explore("finding neighbours")

# %% [markdown]
# **Try this.**
# - Slide $n$ from end to end at $m = 2$. Does the tree's work change much?
# - Reset, and raise $m$. When does the tree first look at over half of the memory?
# - Compare *Many dimensions* with *Many, but flat*. Both have 24 coordinates. Which dimension counts?

# %%
work = {(n, m): distances_computed(n, m, k=5, seed=seed) for n in (256, 16_384) for m in (2, 24)}
assert work[16_384, 2] < 2 * work[256, 2] and work[16_384, 24] > 0.9 * 16_384
print("In 2 dimensions, 64 times the examples take less than twice the distances.")
print("In 24 dimensions, the tree looks at over 90% of 16,384 examples.")

# %% [markdown]
# In many dimensions even the nearest example is far away, so almost no box can be ruled out. What saves real problems is that their states seldom
# fill the space. The tree's work, like the error, depends on the dimension of the region that the data occupies.
#
# To use a tree with a Gaussian kernel, let just the $k$ nearest vote: `vl.Memory(problem, k=20, bandwidth=0.05)`.

# %% [markdown] tags=["for-3.4"]
# ## 6 · A full memory
#
# An agent never stops meeting examples, but a memory has a **capacity** $c$. Once it is full, something must go. There are three common rules
# of **eviction**:
#
# - **Oldest.** Drop the oldest example. The memory is a window on the recent past.
# - **Merge.** Replace the two closest examples by their mean. It gets the votes of both, and weighs that much in later merges.
# - **Reservoir.** Keep a fair sample: after $n$ examples, each has the same chance $c/n$ of being held.
#
# The last sounds impossible. We see each example once, and do not know how many are to come.

# %% [markdown] tags=["for-3.4"]
# ### Reservoir sampling
#
# Keep the first $c$ examples. After that, admit the $n$-th with the chance $c/n$. If it gets in, it replaces one of the $c$ held examples,
# all equally likely.
#
# The newcomer plainly has the right chance. Suppose that each earlier example was held with the chance $c/(n-1)$. If held, it is
# now replaced with the chance $\frac cn \cdot \frac1c = \frac1n$. So it is still there with the chance
#
# $$\frac{c}{n-1}\left(1 - \frac1n\right) = \frac{c}{n-1}\cdot\frac{n-1}{n} = \frac cn$$
#
# The sample is fair at $n = c$, and every step keeps it fair.

# %% [markdown]
# ### Exercise 3.4 · Reservoir sampling · 8 min
#
# The list `memory` holds what was kept of the first $n - 1$ examples. Offer it `example`, the `n`-th, counting from 1. Return the list that
# is held afterwards, in any order. You may change `memory` in place.
#
# Draw from `rng`, a NumPy generator: `rng.random()` and `rng.integers(n)` may be useful.
#
# By hand first: a memory of capacity 2 holds A and B, and C arrives third. C gets in with the chance $2/3$. So A, B and C are each
# left out one time in three.


# %%
def offer(memory, example, n, capacity, rng):
    """Return the list of examples that are held after this one has been offered."""
    ### BEGIN SOLUTION
    if len(memory) < capacity:
        memory.append(example)
    elif (slot := rng.integers(n)) < capacity:
        memory[slot] = example
    return memory
    ### END SOLUTION


# %%
vl.check("3.4", offer)

# %% [markdown]
# **Predict.** Now 200 examples compete for 20 places. The first must survive 180 offers. Is it held less often than the last?

# %%
admit, whose = vl.yours("3.4", offer)
shares = []
for _ in range(200):
    held = []
    for n in range(1, 201):
        held = list(admit(held, n, n, 20, rng))  # an example is just its number here
    shares.append(np.histogram(held, bins=10, range=(0.5, 200.5))[0] / 20)

fig = pictures.chances(np.arange(10.5, 200, 20), shares, exact=20 / 200, label=whose)
vl.show(fig, alt="Early and late examples alike are held one time in ten.")

# %% [markdown]
# No: the last has little chance to get in, and the two effects cancel. But is fairness what an agent needs? As its policy improves, the true values change,
# and old targets go stale. We say that the targets **drift**.
#
# Below, the wave slides to the right while 2,000 examples arrive.
#
# **Predict.** Which rule will end up closest to the wave as it is *now*? Which would win if the wave stood still?

# %%
vl.explore("a full memory")

# %% [markdown]
# **Try this.**
# - Press play. Which memory keeps up with the wave?
# - Choose *A still target*. Why are the merged examples so much less noisy than the others?
# - Choose *Moving on*. Nothing drifts, but the agent never returns to where it was. What has *Oldest* lost?

# %%
s, U = noisy_examples(2000)
lag = np.linspace(0.5, 0, 2000)  # how far the wave has yet to move
streams = {
    "drifts": (s, U - wave(s[:, 0]) + wave(s[:, 0] + lag)),
    "stands still": (s, U),
}
for (story, examples), expected in zip(streams.items(), ["oldest", "merge"], strict=True):
    misses = {}
    for rule in ("oldest", "reservoir", "merge"):
        memory = vl.Memory(line, bandwidth=0.03, capacity=40, evict=rule, seed=seed).fit(*examples)
        misses[rule] = np.mean((memory.predict(grid) - wave(grid)) ** 2)
    assert min(misses, key=misses.get) == expected
    print(f"When the wave {story}, the best rule is {expected!r}.")

# %% [markdown]
# No rule wins everywhere. *Oldest* follows a drift, but forgets any place that the agent has left. A reservoir remembers every period alike,
# stale or not. Merging loses no example's vote, so it averages noise away, and blends past with present.
#
# ### Back to the contest
#
# In [notebook 02](02_tabular_vs_parametric.ipynb), approximators with a small budget of parameters were fitted to the same 200 noisy examples. We set that budget to 16, and enter
# two memories. One keeps everything: 400 numbers. The other obeys the budget by merging down to five examples, each a state, a target and a number of votes.
#
# **Predict.** Where will each of them finish?

# %%
entrants = contest.contestants(budget=16, seed=seed) | {
    "memory, all": vl.Memory(contest.SPACE, bandwidth=0.02),
    "memory, merged": vl.Memory(contest.SPACE, bandwidth=0.02, capacity=5, evict="merge"),
}
results = {
    target: [contest.Contest(target, seed=1000 * seed + run).errors(entrants) for run in range(20)]
    for target in ("slope", "waves", "cliffs")
}
fig = pictures.standings(results)
vl.show(fig, alt="On waves and cliffs, the full memory is near the best, the merged one far off.")
for target in ("waves", "cliffs"):
    mean = {name: np.mean([run[name] for run in results[target]]) for name in entrants}
    assert mean["memory, all"] < 1.5 * min(mean.values()) < mean["memory, merged"]
    assert mean["memory, all"] < np.median(list(mean.values()))

# %% [markdown]
# With one bandwidth and no choice of features, the full memory is close to the best on both the waves and the cliffs. On the plain slope it
# averages less widely than it could, and the network does better.
#
# Held to the same budget, it falls far behind: five points cannot trace two waves. A memory buys its flexibility with space.

# %% [markdown] tags=["for-3.5"]
# ## 7 · Every linear model is a memory
#
# A linear model of [notebook 02](02_tabular_vs_parametric.ipynb) has the values $\hat v(s, w) = w \cdot x(s)$, for a vector of features $x(s)$. An update on the example $(s_i, U_i)$ adds
# $\alpha\,\delta_i\,x(s_i)$ to $w$. Here $\alpha$ is the step size, and $\delta_i$ is $U_i$ minus the estimate at that moment.
#
# Starting from zero, $w = \sum_i \alpha\,\delta_i\,x(s_i)$. Take the dot product with $x(s)$:
#
# $$\hat v(s, w) = \sum_i \alpha\,\delta_i\,K(s, s_i), \qquad K(s, s') = x(s) \cdot x(s') \tag{3.7}$$
#
# The weights have vanished. What is left is a sum over stored examples, with the kernel that the features *imply*.

# %% [markdown]
# ### Exercise 3.5 · The kernel of a feature map · 5 min
#
# `features(s)` returns the array $x(s)$ for **one** state, which here is a single number. Return the matrix whose entry `[i, j]` is the kernel (3.7) between `states[i]`
# and `others[j]`.
#
# By hand first: with $x(s) = (1, s)$, the kernel is $K(s, s') = 1 + s\,s'$. So the states $(0, 2)$ and the others $(1, 3, 5)$ give
# the rows $(1, 1, 1)$ and $(3, 7, 11)$.


# %%
def implied_kernel(features, states, others):
    """Return an array of the shape (len(states), len(others))."""
    ### BEGIN SOLUTION
    X = np.array([features(s) for s in states])
    Y = np.array([features(s) for s in others])
    return X @ Y.T
    ### END SOLUTION


# %%
vl.check("3.5", implied_kernel)

# %% [markdown]
# **Predict.** With the tile coding of notebook 02 and eight tilings, what does $x(s) \cdot x(s')$ count? Sketch it as $s$ moves away from $s'$.

# %%
kernel, whose = vl.yours("3.5", implied_kernel)
families = {
    "Five groups": vl.Aggregation(line, groups=5),
    "Eight tilings": vl.TileCoding(line, tilings=8, tiles=5),
    "Fourier, order 7": vl.Fourier(line, order=7),
}
fine = np.linspace(0, 1, 201)
fig, axes = vl.figure(1, 3, size=(10.5, 3.3))
for ax, (name, x) in zip(axes, families.items(), strict=True):
    with np.errstate(all="ignore"):  # a wrong answer may divide by 0
        column = np.resize(kernel(x, fine, np.array([0.46])), len(fine))  # as a flat array
    ax.plot(fine, column, color=plots.SKY, linewidth=4, label=whose)
    ax.plot(fine, x(fine) @ x(0.46), label="exact", **plots.EXACT)
    ax.set(title=name, xlabel="state s", ylabel="K(s, 0.46)")
fig.legend(*ax.get_legend_handles_labels(), loc="outside lower center", ncols=2)
vl.show(fig, alt="Groups give a box, tiles a stepped triangle, and cosines a peak with ripples.")

# %% [markdown]
# It counts the tiles that two states share, which makes a stepped triangle. Groups give a box. The cosines' kernel dips below zero: raising
# one value *lowers* some others. These are the footprints (2.3), under a new name.
#
# If (3.7) is right, we can learn with no weights at all. We store each $\alpha\,\delta_i$, and compare with an ordinary linear learner.

# %%
x, (s, U) = families["Eight tilings"], noisy_examples(300)
X, alpha = x(s), 0.1 / 8
K, w, stored = X @ X.T, np.zeros(x.size), np.zeros(300)
for i in range(300):
    w += alpha * (U[i] - w @ X[i]) * X[i]  # with weights
    stored[i] = alpha * (U[i] - K[i, :i] @ stored[:i])  # with kernels alone

assert np.allclose(x(grid) @ w, x(grid) @ X.T @ stored, rtol=0, atol=1e-12)
print(f"{x.size} weights and {len(stored)} stored examples give the same values, to 12 decimals.")

# %% [markdown]
# Why did this sum need no dividing? It adds up *errors*, not targets. Once the estimate is right, new errors average to zero, and the sum stops growing.
#
# The second learner touched the features only through $K$. So we can skip them, and choose a kernel directly. This is the **kernel trick**. The Gaussian
# kernel is the dot product of infinitely many features, yet costs one `exp`.
#
# Weights cost time and space in proportion to the features, and kernels in proportion to the examples. An agent's examples never end, which
# is why most of this course uses weights.

# %% [markdown]
# ## Takeaways
#
# - A memory stores examples, and fits locally when it is asked. The distance does the job of features, so scale the coordinates.
# - A kernel average is $\sum K_i U_i / \sum K_i$. Without the division, it grows with the memory.
# - A wide kernel is biased, and a narrow one noisy. The error goes to zero only if $h$ shrinks, and slowly.
# - A local line removes the bias that a slope causes at an edge.
# - A k-d tree makes search cheap in few dimensions. What to forget depends on what changes.
# - Features imply the kernel $x(s) \cdot x(s')$.

# %% [markdown]
# ## Questions
#
# <details><summary><b>What does the Gaussian kernel average become as h → 0, and as h → ∞?</b></summary>
#
# The nearest neighbour's target, and the mean of all the targets. The bandwidth moves between no smoothing and total smoothing.
# </details>
#
# <details><summary><b>With noisy targets, why does k = 5 never become exact, however large n is?</b></summary>
#
# The neighbours close in, so the bias vanishes. But a mean of five targets keeps the variance $\sigma^2/5$. So $k$ must grow, while $k/n$ shrinks.
# </details>
#
# <details><summary><b>Two states lie close together, on opposite sides of a wall. What goes wrong?</b></summary>
#
# They vote on each other's values, which may be very different. A memory needs a distance under which near states have near values, such as
# the length of the path between them.
# </details>
#
# <details><summary><b>Which kernel does a table imply?</b></summary>
#
# Its features are one-hot, so $K(s, s')$ is 1 if $s = s'$, and 0 otherwise. No example is relevant to any other state.
# </details>

# %% [markdown]
# ## Reading
#
# - Sutton and Barto, *Reinforcement Learning: An Introduction*, 2nd edition (2018): Sections 9.9 and 9.10.
# - Atkeson, Moore and Schaal, *Locally Weighted Learning* (1997).
# - Ormoneit and Sen, *Kernel-Based Reinforcement Learning* (2002).
# - Vitter, *Random Sampling with a Reservoir* (1985).
#
# **Next:** we can now represent values, with weights or with a memory. [Notebook 04](04_gradient_descent.ipynb) returns to weights, and
# learns them from a stream of experience, using each example once.
