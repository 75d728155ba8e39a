# %% [markdown]
# # 02 · Tables and parameters: what does sharing weights buy, and cost?
#
# Two learners see the same 200 noisy examples of a value function. One has 200 numbers to learn with,
# the other only 12. Why does the smaller one win, and when would it lose?
#
# By the end you will be able to build five kinds of features, say exactly which states an update will
# move, and compute the best that any choice of features can do.
#
# *About 90 minutes. Stuck on an exercise? Run `vl.hint("2.1")`, up to three times.*

# %% tags=["setup"]
import numpy as np
import valuelab as vl
from gymnasium.spaces import Box
from valuelab import plots
from valuelab.explorers.contest import SPACE, STATES, Contest, contestants
from valuelab.plots import sharing

seed = vl.course_seed()

# %%
contest = Contest("waves", examples=200, noise=0.3, seed=seed)
learners = {"A table of 200 entries": vl.Table(SPACE), "12 shared weights": vl.Fourier(SPACE, 11)}

fig, axes = vl.figure(1, 2, size=(10, 3.4), sharey=True)
for ax, (title, model) in zip(axes, learners.items(), strict=True):
    sharing.fit(ax, contest, contest.predict(model), title)
vl.show(fig, alt="The table jumps between noisy examples and zero. Twelve weights follow the wave.")

# %% [markdown]
# ## 1 · A formula in place of a table
#
# [Notebook 01](01_scaling.ipynb) ended by trading the table for a function, $\hat v(s, w) \approx v_\pi(s)$. Such a
# **parametric** approximator stores a fixed number $d$ of weights $w$, and *computes* each value from them.
#
# Usually there are far fewer weights than states. So states must share them, and whatever we learn about
# one state changes others, whether or not that helps. This notebook asks who should share with whom.

# %% [markdown] tags=["for-2.1", "for-2.5", "for-2.6", "for-2.7"]
# ### Linear values
#
# Describe each state by $d$ numbers, its **features** $x(s)$. They can be the state's own measurements, or anything that we compute
# from them. We choose the features, and learn one weight for each:
#
# $$\hat v(s,w) = w \cdot x(s) = \sum_{i} w_i\, x_i(s) \tag{2.1}$$
#
# With $w = (2, -1)$ and $x(s) = (1, 0.5)$, the value is $2 - 0.5 = 1.5$.
#
# *Linear* means linear in $w$. The features may bend and jump with $s$ as much as we like.

# %% [markdown]
# ### Exercise 2.1 · A linear value, and the table as a special case · 5 min
#
# Write (2.1) as `linear_value`.
#
# Then find features that turn it into a table. For states numbered 0 to `n - 1`, `one_hot` should return
# the $x(s)$ for which $\hat v(s,w)$ is exactly `w[state]`, whatever the `n` weights are.


# %%
def linear_value(w, x):
    """Return the value of a state whose features are `x`."""
    ### BEGIN SOLUTION
    return w @ x
    ### END SOLUTION


def one_hot(state, n):
    """Return an array of `n` features."""
    ### BEGIN SOLUTION
    x = np.zeros(n)
    x[state] = 1
    return x
    ### END SOLUTION


# %%
vl.check("2.1", linear_value, one_hot)

# %% [markdown]
# ### Learning from one example
#
# Suppose that we visit $s$ and get a target $U$, such as the return that followed. Our error is $\delta = U - \hat v(s,w)$.
#
# A weight affects $\hat v(s,w)$ in proportion to its feature, so we correct it in that proportion, with a
# **step size** $\alpha$:
#
# $$w \leftarrow w + \alpha\,\delta\,x(s) \tag{2.2}$$
#
# With **one-hot** features, a single 1 among zeros, this is the table's update (1.3). [Notebook 04](04_gradient_descent.ipynb) derives it as
# gradient descent.
#
# **Predict.** The states 0 to 10 have $x(s) = (1, s/10)$, so $\hat v$ is a straight line. We update at state 3, with $\delta = 1$.
# Which state's value rises most?

# %%
value, table_features, whose = vl.yours("2.1", linear_value, one_hot)
families = {"One-hot": lambda s: table_features(s, 11), "A line": lambda s: np.array([1, s / 10])}

fig, axes = vl.figure(1, 2, size=(10, 3.2), sharey=True)
for ax, (name, x) in zip(axes, families.items(), strict=True):
    w = 0.5 * np.array(x(3))  # (2.2) from w = 0, with α = 0.5 and δ = 1
    ax.bar(range(11), [value(w, np.array(x(s))) for s in range(11)], label=whose)
    ax.set(title=f"{name}: after one update at state 3", xlabel="state", ylabel="v̂", ylim=(0, 1))
axes[0].plot(range(11), 0.5 * (np.arange(11) == 3), drawstyle="steps-mid", **plots.EXACT)
axes[1].plot(range(11), 0.5 * (1 + 0.03 * np.arange(11)), label="exact", **plots.EXACT)
axes[1].legend(loc="upper left", ncols=2)
vl.show(fig, alt="With one-hot features only state 3 moves. With a line all do, state 10 the most.")

# %% [markdown]
# ### The footprint of an update
#
# State 10 rises most, although we never visited it. To see why, put the new weights into (2.1) at any state $s'$:
#
# $$\big(w + \alpha\delta\,x(s)\big) \cdot x(s') = \hat v(s',w) + \alpha\delta\; x(s) \cdot x(s')$$
#
# So its value changes by
#
# $$\Delta\hat v(s') = \alpha\,\delta\; x(s) \cdot x(s') \tag{2.3}$$
#
# We call this pattern the update's **footprint**. Here $x(3) \cdot x(3) = 1.09$, but $x(3) \cdot x(10) = 1.3$.
#
# **To choose features is to choose which states learn from each other.**

# %% [markdown]
# ## 2 · Groups of states
#
# Our test bed is the random walk of [notebook 01](01_scaling.ipynb): 1,000 states in a row, whose true values rise
# almost in a line from −0.92 to 0.92. There, ten shared weights beat a table. We now write that kind of sharing as features,
# to compare it with better ones.

# %%
walk = vl.RandomWalk(states=1000, jump=100)
states, v, mu = walk.observations, vl.exact.values(walk), vl.exact.on_policy_distribution(walk)


# %% [markdown]
# ### Exercise 2.2 · State aggregation · 5 min
#
# **Aggregation** gives each group of neighbouring states one weight. The features are one-hot in the
# *group*, so all we need is its number.
#
# Here states and groups both count from 0. Cut the range from 0 to `n` into `groups` equal intervals. A state
# that lies on a cut belongs to the interval on its right.
#
# By hand first: `n = 10` and `groups = 4` put the cuts at 2.5, 5 and 7.5. The ten states are in the groups
# 0, 0, 0, 1, 1, 2, 2, 2, 3, 3.


# %%
def group_of(state, n, groups):
    """Return the number of the state's group, from 0 to `groups - 1`."""
    ### BEGIN SOLUTION
    return state * groups // n
    ### END SOLUTION


# %%
vl.check("2.2", group_of)

# %%
grouping, whose = vl.yours("2.2", group_of)
group = np.array([grouping(s, 1000, 10) for s in range(1000)])
together = group[:, None] == group  # which pairs of states share a weight

fig, ax = vl.figure(size=(7.5, 3.4))
ax.plot(states, together @ v / together.sum(axis=1), label=whose)
ax.plot(states, v, label="true values", **plots.EXACT)
ax.set(title="Ten weights: each state gets its group's mean value", xlabel="state", ylabel="v̂")
ax.xaxis.set_major_formatter("{x:,g}")
ax.legend()
vl.show(fig, alt="A staircase of ten steps follows the line of true values.")

# %% [markdown]
# A group's footprint is all or nothing. Two neighbours on either side of a cut share nothing, while the two ends of
# a group can never differ.

# %% [markdown]
# ## 3 · Smooth features
#
# To get slopes, let the features vary with the state. A state may be several numbers, such as a position and a
# velocity, in quite different units. Features should not depend on those units.

# %% [markdown] tags=["for-2.3", "for-2.5"]
# ### Scale first
#
# A state has $m$ numbers. If the $j$-th lies between $\text{low}_j$ and $\text{high}_j$, we scale it to lie between 0 and 1:
#
# $$\tilde s_j = \frac{s_j - \text{low}_j}{\text{high}_j - \text{low}_j} \tag{2.4}$$
#
# We call $\tilde s$ the **scaled state**. With low $= (0, -1)$ and high $= (4, 1)$, the state $(2, -0.5)$ becomes $\tilde s = (0.5,\ 0.25)$.

# %% [markdown] tags=["for-2.3"]
# ### Powers and waves
#
# Take every vector $c$ of whole numbers from 0 to some **order**, with an entry for each dimension. Each $c$
# gives one feature of the **polynomial basis**, or of the **Fourier basis**:
#
# $$x_c(s) = \prod_j \tilde s_j^{\,c_j} \qquad\text{or}\qquad x_c(s) = \cos(\pi\, c \cdot \tilde s) \tag{2.5}$$
#
# Here $\pi$ is 3.14…, not a policy. For order 1 and $\tilde s = (0.5,\ 0.25)$:
#
# | $c$ | (0, 0) | (0, 1) | (1, 0) | (1, 1) |
# |---|---|---|---|---|
# | polynomial | 1 | 0.25 | 0.5 | 0.125 |
# | Fourier | 1 | 0.707 | 0 | −0.707 |
#
# The last is a **cross term**. It lets the effect of one dimension depend on the other.

# %% [markdown]
# ### Exercise 2.3 · Polynomial and Fourier bases · 10 min
#
# Write both halves of (2.5). `s`, `low` and `high` are arrays with an entry for each dimension, of which
# there may be any number. List the features in any fixed order.
#
# `np.ndindex(3, 3)` runs through (0, 0), (0, 1), …, (2, 2), and so does `np.ndindex(*[3] * 2)`.


# %%
def polynomial(s, low, high, order):
    """Return an array of (order + 1) ** len(s) features."""
    ### BEGIN SOLUTION
    scaled = (s - low) / (high - low)
    powers = np.array(list(np.ndindex(*[order + 1] * len(s))))
    return np.prod(scaled**powers, axis=1)
    ### END SOLUTION


def fourier(s, low, high, order):
    """Return an array of (order + 1) ** len(s) features."""
    ### BEGIN SOLUTION
    scaled = (s - low) / (high - low)
    frequencies = np.array(list(np.ndindex(*[order + 1] * len(s))))
    return np.cos(np.pi * frequencies @ scaled)
    ### END SOLUTION


# %%
vl.check("2.3", polynomial, fourier)

# %%
*bases, whose = vl.yours("2.3", polynomial, fourier)
low, high = np.array([1.0]), np.array([1000.0])

fig, axes = vl.figure(1, 2, size=(10, 3.4))
for ax, basis, exact in zip(axes, bases, [vl.Polynomial, vl.Fourier], strict=True):
    ax.plot(states, [basis(np.array([float(s)]), low, high, 4) for s in states], linewidth=3.5)
    ax.plot(states, exact(walk, order=4)(states), **plots.EXACT)
    ax.set(title=f"{exact.__name__}, order 4", xlabel="state", ylabel="feature", ylim=(-1.1, 1.1))
    ax.xaxis.set_major_formatter("{x:,g}")
fig.suptitle(f"In colour: {whose}. Dashed: exact")
vl.show(fig, alt="The powers look much alike. The five cosines are clearly different.")

# %% [markdown]
# Notice how alike the higher powers look. That will cost us in Section 6.
#
# Why $\pi$, and not $2\pi$? With $2\pi$, every feature would be the same at $\tilde s$ and $1 - \tilde s$. No weights could
# then tell the walk's losing end from its winning end.
#
# Both bases are **global**: nearly every feature is non-zero nearly everywhere, so an update reaches distant
# states. They also grow quickly. Order 5 takes 6 features in one dimension, and $6^6 = 46{,}656$ in six.

# %% [markdown]
# ## 4 · Bumps
#
# A group is local, but has hard edges. A cosine is smooth, but reaches everywhere. Can features be smooth
# *and* local? Let each one measure how close the state is to some chosen point.

# %% [markdown]
# ### Exercise 2.4 · Radial basis functions · 5 min
#
# A **radial basis** puts a bump at each of several centres $c_i$, which are scaled states, unrelated to the $c$ of (2.5). The **bandwidth** $h$ says how wide the bumps are:
#
# $$x_i(s) = \exp\!\left(-\frac{\lVert \tilde s - c_i\rVert^2}{2h^2}\right) \tag{2.6}$$
#
# The array `scaled` is $\tilde s$, the state scaled to lie between 0 and 1. `centres` has a row for each centre.
#
# By hand first: $\tilde s = (0.3, 0.4)$ is at a distance of 0.5 from the centre $(0, 0)$. With $h = 0.5$, that
# feature is $e^{-0.25/0.5} = 0.607$.


# %%
def radial(scaled, centres, h):
    """Return an array with a feature for each centre."""
    ### BEGIN SOLUTION
    squares = np.sum((scaled - centres) ** 2, axis=1)
    return np.exp(-squares / (2 * h**2))
    ### END SOLUTION


# %%
vl.check("2.4", radial)

# %% [markdown]
# **Predict.** We place 11 centres 0.1 apart, and update once at $\tilde s = 0.45$, midway between two of them. What
# does the footprint (2.3) look like if $h$ is much less than 0.1? And if it is much more?

# %%
bumps, whose = vl.yours("2.4", radial)
scaled, centres = np.linspace(0, 1, 201)[:, None], np.linspace(0, 1, 11)[:, None]

fig, axes = vl.figure(1, 3, size=(10, 3.2), sharey=True)
for ax, h in zip(axes, [0.025, 0.08, 0.4], strict=True):
    with np.errstate(all="ignore"):  # a wrong answer may overflow
        X = np.array([bumps(point, centres, h) for point in scaled])
        ax.plot(scaled, X @ X[90] / (X[90] @ X[90]), linewidth=3.5)  # scaled[90] is 0.45
    exact = vl.RadialBasis(Box(0, 1, (1,)), centres, width=h)(scaled)
    ax.plot(scaled, exact @ exact[90] / (exact[90] @ exact[90]), **plots.EXACT)
    ax.set(title=f"h = {h}", xlabel="scaled state", ylim=(-0.1, 4))
axes[0].set_ylabel("change in v̂")
fig.suptitle(f"Raising the value at 0.45 by 1. In colour: {whose}. Dashed: exact")
vl.show(fig, alt="Narrow bumps give two tall spikes, middling ones a hill, wide ones a plateau.")

# %% [markdown]
# Narrow bumps barely reach the state. To raise its value by 1, we must raise those at the two nearest centres by 3.7. Wide
# bumps move everything almost alike, so detail is slow to learn. A bandwidth near the centres' spacing is a good start.

# %% [markdown]
# ## 5 · Tiles
#
# Bumps cost an exponential for every centre, at every step. Groups cost almost nothing, but force a choice:
# large ones generalise, and small ones show detail. Can we have both?

# %% [markdown] tags=["for-2.5"]
# ### Several grids, each shifted
#
# **Tile coding** lays several coarse grids, the **tilings**, over the states. Each is shifted by a different
# fraction of a tile. Every tile is a feature: 1 if the state is in it, and 0 if not.
#
# Take tiles 0.5 wide, and a second tiling shifted by half a tile. The first is cut at 0.5, the second at
# 0.25 and 0.75. Then $\tilde s = 0.3$ shares both its tiles with 0.4, one with 0.6, and none with 0.8.
#
# Just one tile in each tiling is **active**. So we list the active indices, and $\hat v$ is the sum of their weights.

# %%
square = Box(0, 1, (2,))
coding = vl.TileCoding(square, tilings=5, tiles=3)

fig, (left, right) = vl.figure(1, 2, size=(8.5, 3.8))
sharing.tilings(left, coding, [0.45, 0.55])
sharing.footprint(right, coding, [0.45, 0.55])
fig.colorbar(right.images[0], label="share of active tiles")
vl.show(fig, alt="Five shifted grids each have a tile around a state. They overlap in a hill.")


# %% [markdown] tags=["for-2.5"]
# ### Tiles by hand
#
# **Finding a tile.** Measure $\tilde s$ in tiles, add the tiling's shift, and round down. With 2 tiles across and a shift of
# half a tile, $\tilde s = 0.3$ is in tile $\lfloor 0.6 + 0.5 \rfloor = 1$. The edges $\tilde s = 0$ and $\tilde s = 1$ are in tiles 0 and 2: the shift has
# brought a third tile in.
#
# **Updating.** With $w = (1, 2, 3, 4)$ and the active indices 0 and 3, the value is $1 + 4 = 5$. Half of the way to the
# target 9 is 7. Both active weights move alike, so $w$ becomes $(2, 2, 3, 5)$.

# %% [markdown]
# ### Exercise 2.5 · Tile coding · 15 min
#
# `active_tiles` returns one whole number from 0 up for each tiling, given a state of two dimensions.
#
# - A tile spans `1 / tiles` of each dimension's range. States on the edges count too.
# - Shift the tilings against each other in both dimensions. The shifts are your choice.
# - Number the tiles as you like, but never give two tiles the same number. A shifted grid needs `tiles + 1`
#   tiles across.
#
# `tile_update` applies $w \leftarrow w + \alpha\,(U - \hat v)\,x$. Choose $\alpha$ so that the state's value moves the
# given `fraction` of the way to the target $U$.


# %%
def active_tiles(s, low, high, tilings, tiles):
    """Return a list or an array of `tilings` indices."""
    ### BEGIN SOLUTION
    scaled = (s - low) / (high - low)
    tiling, side = np.arange(tilings), tiles + 1
    shifts = np.outer(tiling, [1, 3]) % tilings / tilings  # in tiles; a row for each tiling
    cells = (scaled * tiles + shifts).astype(int)  # the state's column and row in each
    return tiling * side**2 + cells @ [1, side]
    ### END SOLUTION


def tile_update(w, active, target, fraction):
    """Return the new weights. `active` is an array of indices. You may change `w` in place."""
    ### BEGIN SOLUTION
    alpha = fraction / len(active)
    w[active] += alpha * (target - w[active].sum())
    return w
    ### END SOLUTION


# %%
vl.check("2.5", active_tiles, tile_update)

# %% [markdown]
# Now your tiles learn a landscape, one example at a time. There are 8 tilings, and a tile is a quarter as wide
# as the whole picture. **Predict.** Can the result show any detail smaller than a tile?

# %%
encode, update, whose = vl.yours("2.5", active_tiles, tile_update)
points, heights = sharing.grid(64), sharing.landscape(sharing.grid(64))
indices = np.array([encode(point, np.zeros(2), np.ones(2), 8, 4) for point in points])
used, active = np.unique(indices, return_inverse=True)  # renumber, leaving no gaps
active, w = active.reshape(indices.shape), np.zeros(len(used))

fig, axes = vl.figure(1, 4, size=(10.5, 3.3), sharey=True)
panels = {5: axes[0], 50: axes[1], 3000: axes[2]}
for t, i in enumerate(np.random.default_rng(seed).integers(len(points), size=3000), 1):
    w = np.array(update(w, active[i], heights[i], 0.5))
    if t in panels:
        sharing.values(panels[t], w[active].sum(axis=1), f"{t:,} examples")
sharing.values(axes[3], heights, "True values")
for ax in axes:
    ax.label_outer()
fig.colorbar(axes[3].images[0], ax=axes, label="value", ticks=[-1, 0, 1], shrink=0.7, pad=0.02)
fig.suptitle(f"Tile coding learns a landscape: {whose}")
vl.show(fig, alt="A few broad patches sharpen into the true pattern of red hills and blue hollows.")

# %% [markdown]
# Yes: the first updates paint broad patches, yet the result has fine detail. **The tile's width sets how far
# an update reaches. The number of tilings sets the resolution.**
#
# By (2.3), a state's own value moves by $\alpha\delta\, x \cdot x$, and $x \cdot x$ is the number of tilings. With 8 of them,
# $\alpha = 1/8$ lands on the target. A table's harmless $\alpha = 0.5$ would turn an error of 1 into one of −3.
#
# **Predict.** The simplest shifts are equal in both dimensions, so that the tilings slide along the diagonal.
# Take a state's neighbour half a tile up and to the right. Do the two share as many tiles, wherever they stand?

# %%
inner, spread, error = points[(points < 0.875).all(axis=1)], {}, {}
for offsets in ["uniform", "asymmetric"]:
    coding = vl.TileCoding(square, tilings=8, tiles=4, offsets=offsets)
    shared = (coding(inner) * coding(inner + 0.125)).sum(axis=1)  # half a tile up and right
    misfit = coding.fit(points, heights).predict(points) - heights
    spread[offsets], error[offsets] = np.ptp(shared), np.sqrt(np.mean(misfit**2))
    print(f"With {offsets} shifts, the best fit to the landscape is off by {error[offsets]:.3f}.")
    print(f"  A diagonal neighbour shares {shared.min():.0f} to {shared.max():.0f} of our 8 tiles.")
assert spread["uniform"] > spread["asymmetric"] and error["uniform"] > error["asymmetric"]

# %% [markdown]
# No. With equal (*uniform*) shifts, that neighbour gets anything from half of an update to none of it. The corners
# of all tiles line up on diagonals, and leave streaks. Here that makes the error 40% larger.
#
# The usual cure is *asymmetric* shifts: with 8 tilings, tiling $k$ moves by $k/8$ of a tile in the first dimension, and by $3k/8$ in the second.
# Only the fraction counts: a shift of $9/8$ is one of $1/8$. It takes no more weights.

# %%
vl.explore("tilings")

# %% [markdown]
# **Try this.**
#
# - Press *One grid*. Tile coding with one tiling is aggregation. Add tilings: the footprint gets finer steps,
#   but never reaches further than one tile from the state.
# - Press *Equal shifts*, then move the state. The footprint changes its shape from place to place. Does it
#   change as much with asymmetric shifts?
# - *Wide tiles* uses 144 weights. Can you fit the landscape better with no more than that?

# %% [markdown] tags=["for-2.6"]
# ## 6 · The best that features can do
#
# With fewer weights than states, making one value more exact makes others less so. The value error of
# [notebook 01](01_scaling.ipynb) settles that trade. It weighs the miss from each true value $v_\pi(s)$ by $\mu(s)$, the share of time spent in $s$:
#
# $$\mathrm{VE}(w) = \sum_s \mu(s)\,\big[v_\pi(s) - w \cdot x(s)\big]^2 \tag{2.7}$$
#
# The least possible $\sqrt{\mathrm{VE}}$ is the features' **floor**: no learning method, with any amount of data, can go below it. We can
# compute it.

# %% [markdown] tags=["for-2.6"]
# ### Finding the floor
#
# VE is a bowl in $w$. At the bottom, its derivative with respect to every weight $w_i$ is zero:
#
# $$-2\sum_s \mu(s)\,\big[v_\pi(s) - w \cdot x(s)\big]\,x_i(s) = 0$$
#
# Stack the feature vectors as the rows of a matrix $X$, and the values in a vector $v$. Let $D$ be the
# diagonal matrix of $\mu$. Then these equations say $X^\top D\,(v - Xw) = 0$, or
#
# $$X^\top D X\,w = X^\top D\,v \tag{2.8}$$

# %% [markdown]
# ### Exercise 2.6 · The μ-weighted best fit · 10 min
#
# Solve (2.8) for $w$. `X` has a row for each state, and the arrays `v` and `mu` have an entry each. You may
# assume that there is just one solution.
#
# By hand first: two states share one weight, so $x(s) = 1$ for both. Their values are 0 and 10, and
# $\mu = (0.9,\ 0.1)$. Then (2.8) reads $(0.9 + 0.1)\,w = 0.9 \cdot 0 + 0.1 \cdot 10$. The best weight is 1, not 5.


# %%
def best_fit(X, v, mu):
    """Return the array of weights with the least value error."""
    ### BEGIN SOLUTION
    weighted = X.T * mu  # XᵀD, without building D
    return np.linalg.solve(weighted @ X, weighted @ v)
    ### END SOLUTION


# %%
vl.check("2.6", best_fit)

# %% [markdown]
# **Predict.** On the walk, which has the lowest floor: 10 groups, 6 powers or 6 cosines?

# %%
fit, whose = vl.yours("2.6", best_fit)
groups, powers, cosines = vl.Aggregation(walk, 10), vl.Polynomial(walk, 5), vl.Fourier(walk, 5)
rivals, floors = {"10 groups": groups, "6 powers": powers, "6 cosines": cosines}, {}

fig, axes = vl.figure(1, 3, size=(10.5, 3.4))
for ax, (name, features) in zip(axes, rivals.items(), strict=True):
    X, best = features(states), vl.exact.best_weights(walk, features)
    floors[name] = round(float(vl.exact.rms_error(walk, features, best)), 4)
    ax.plot(states, X @ fit(X, v, mu) - v, linewidth=3.5)
    ax.plot(states, X @ best - v, **plots.EXACT)
    ax.set(title=f"{name}: √VE = {floors[name]:.4f}", xlabel="state", ylabel="v̂ − v")
    ax.xaxis.set_major_formatter("{x:,g}")
fig.suptitle(f"What the best fit gets wrong, on three scales. In colour: {whose}. Dashed: exact")
vl.show(fig, alt="Groups leave a sawtooth of errors. Powers and cosines err most at the two ends.")
assert floors == {"10 groups": 0.0544, "6 powers": 0.0010, "6 cosines": 0.0079}

# %% [markdown]
# The powers, by far: the true values are almost a straight line, and $\tilde s$ is one of the features. Every cosine
# is flat at both ends, where the truth is not. These two fits put their largest errors at the ends, where $\mu$ is small.

# %% [markdown]
# So should we use polynomials? A floor says where learning could end, not how long it takes. Let us remove all
# noise, and repeat the *average* of the update (2.2) over states drawn from $\mu$, with true values as targets:
#
# $$w \leftarrow w + \alpha\,X^\top D\,(v - Xw) \tag{2.9}$$
#
# **Predict.** Both start from $w = 0$. After 100 updates, which is closer to the truth: powers or cosines?

# %%
fig, ax = vl.figure(size=(7.5, 3.4))
curves, conditions = {}, {}
for name, colour in [("6 powers", plots.ORANGE), ("6 cosines", plots.GREEN)]:
    X, path = rivals[name](states), [np.zeros(6)]
    curvatures = np.linalg.eigvalsh(X.T * mu @ X)
    for _ in range(10_000):
        path.append(path[-1] + X.T @ (mu * (v - X @ path[-1])) / curvatures.max())
    curves[name] = vl.exact.rms_error(walk, rivals[name], path[1:])
    conditions[name] = curvatures.max() / curvatures.min()
    ax.loglog(range(1, 10_001), curves[name], color=colour, label=name)
    ax.axhline(floors[name], **plots.EXACT)
    ax.text(1, 1.15 * floors[name], f"floor of {name}")
    print(f"{name}: condition number {conditions[name]:.2g}")
ax.set(title="The lower floor takes far longer to reach", xlabel="updates", ylabel="√VE")
ax.legend(loc="upper right")
vl.show(fig, alt="Cosines reach their floor in 40 updates. Powers need thousands to catch up.")
assert conditions["6 powers"] > 1e6 * conditions["6 cosines"]
assert curves["6 cosines"][40] < curves["6 powers"][3000]
assert 9 < curves["6 powers"][99] / curves["6 cosines"][99] < 11

# %% [markdown]
# ### Conditioning
#
# The cosines are closer, by a factor of ten. To see why, call the best weights $w^*$. By (2.8), $X^\top D v = X^\top D X w^*$, so (2.9) becomes
#
# $$w - w^* \leftarrow \big(I - \alpha\,X^\top D X\big)\,(w - w^*)$$
#
# The bowl's main directions are the *eigenvectors* of $X^\top D X$: those that this matrix only stretches, by a factor $\kappa$ called the
# *eigenvalue*. A large $\kappa$ means a steep direction. Along each, an update multiplies the distance from the bottom by $1 - \alpha\kappa$.

# %% [markdown]
# The steepest direction limits the step: we took $\alpha = 1/\kappa_{\max}$. The distance along the flattest then shrinks by only
# $\kappa_{\min}/\kappa_{\max}$ of itself in each update. The ratio $\kappa_{\max}/\kappa_{\min}$ is the **condition number**: roughly, the number
# of updates that the slowest direction needs.
#
# Since $\tilde s^4$ and $\tilde s^5$ look alike, trading weight between them hardly changes $\hat v$. That is a very flat direction.
# Cosines are unlike each other, and make a nearly round bowl. [Notebook 04](04_gradient_descent.ipynb) draws such bowls, and adds the noise.

# %% [markdown]
# ## 7 · Networks and trees
#
# So far we chose the features. Two **nonlinear** approximators shape their own from the data.
#
# A **neural network** with one hidden layer is a weighted sum of adjustable features, its *hidden units*:
#
# $$\hat v(s,w) = w_0 + \sum_i w_i\, x_i(s), \qquad x_i(s) = \tanh(W_i\, \tilde s + c_i)$$
#
# The slopes $W_i$ and the intercepts $c_i$ are weights too, so each S-shaped feature can sharpen and slide. In (2.2) and, for small
# steps, in (2.3), the gradient $\nabla\hat v(s,w)$ takes the place of $x(s)$. It lists the derivative of $\hat v$ with respect to each weight, and it depends on $w$.
# So the footprint changes as the network learns.

# %% [markdown]
# A **regression tree** asks questions such as "is $\tilde s < 0.29$?" until it reaches a *leaf*, which holds a value.
# It is aggregation whose cuts are chosen, one by one, to reduce the error most.
#
# A common misreading is that a tree's parameters are just its cuts. The leaves' values are parameters too. With
# 3 leaves it stores 3 values, and a dimension and a threshold for each of 2 cuts: 7 numbers.
#
# Nudging a cut changes nothing until it crosses an example, and then the fit jumps. So no gradient can place
# the cuts, and trees are grown from a stored batch.

# %% [markdown]
# Now we can compare all the footprints. First we confirm (2.3) for each linear kind, by really making an update.
# For the tree, the explorer holds the cuts still and moves one leaf's value.

# %%
for name, model in contestants(budget=16).items():
    if isinstance(model, vl.Features):
        X, w = model(STATES), np.random.default_rng(seed).normal(size=model.size)
        delta = 1.0 - w @ X[70]
        assert np.allclose(X @ (w + 0.1 * delta * X[70]) - X @ w, 0.1 * delta * X @ X[70]), name
        print(f"{name}: all 200 values moved as (2.3) says")

# %%
vl.explore("footprint")

# %% [markdown]
# **Try this.**
#
# - Go through the approximators. Which leave distant states exactly as they were? Which push some states *down*?
# - With polynomials, move the updated state. Is the largest change ever in the middle?
# - With aggregation, move the state slowly: the footprint waits, then jumps. With tiles it follows in smaller steps.
# - Raise the number of parameters. The Fourier footprint narrows, although each cosine is global.

# %% [markdown]
# ## 8 · The contest
#
# Back to the opening puzzle. There are 200 states, and $n$ examples at random ones. Each target is the true
# value plus noise with a standard deviation of $\sigma = 0.3$. Every model minimises its squared error on the
# examples, as well as it can. We score its $\sqrt{\mathrm{VE}}$ against the *truth*, with equal $\mu$.
#
# **Predict.** More cosines can only lower the floor. With 200 examples, do more cosines always lower the error?

# %%
sizes = [2, 4, 6, 8, 12, 16, 24, 32, 48]
models = [vl.Fourier(SPACE, order=d - 1) for d in sizes]
trials = [Contest("waves", 200, 0.3, seed=100 * seed + run) for run in range(30)]
errors = np.array([[c.error(c.predict(model)) for model in models] for c in trials])
table = np.array([[c.error(c.predict(vl.Table(SPACE)))] * len(sizes) for c in trials])
floor = [contest.error(model.fit(STATES, contest.truth).predict(STATES)) for model in models]

fig, ax = vl.figure(size=(7.5, 3.6))
plots.band(ax, sizes, table, "table of 200", color=plots.GREY)
plots.band(ax, sizes, errors, "cosines", color=plots.GREEN, marker="o")
ax.plot(sizes, floor, label="their floor", **plots.EXACT)
ax.set(xlabel="d, weights", ylabel="√VE")
ax.set_title("Too few weights miss the shape; too many fit the noise")
ax.legend(title="mean of 30 runs,\n95% interval", loc="upper left", bbox_to_anchor=(1, 1))
vl.show(fig, alt="The error is least near 12 to 16 weights, then rises as the floor keeps falling.")
typical = np.median(errors, axis=0)
assert 1.3 * typical.min() < min(typical[0], typical[-1]) and 3 * typical.min() < table.mean()

# %% [markdown]
# No. Think of $d$ groups: each weight averages about $n/d$ examples, and such an average has the variance
# $\sigma^2 d/n$. Other linear features behave much the same while $d$ is well below $n$:
#
# $$\mathrm{VE} \approx \text{floor}^2 + \sigma^2\,\frac{d}{n} \tag{2.10}$$
#
# For 16 cosines, the noise alone gives $0.3\sqrt{16/200} = 0.085$, most of the error that we see.
#
# So sharing buys three things: **values for unseen states**, **less noise**, and **compact storage**. The table
# has none of them: about a third of its entries saw no example, and are still 0. The price is the floor.

# %%
vl.explore("contest")

# %% [markdown]
# **Try this.** Everyone but the table gets the same budget of parameters.
#
# - Press *Cliffs*. The tree puts its cuts at the jumps. Show *Fourier*, and see it ripple there.
# - Press *Too few examples*. The smooth bases can swing wildly in the gaps between examples.
# - Press *No pattern*. Neighbours now say nothing about each other, and the table wins.
# - Tiles do not shine here. In one dimension, as many plain groups give at least the same resolution. The tiles'
#   strengths, quick updates and several dimensions, are not in this contest.

# %% [markdown]
# One contest can be won by luck. Over nine of each kind, a smooth basis still wins on waves, the tree on cliffs, and the table
# where there is no pattern.


# %%
def winner(target, examples, budget):
    """Return the contestant with the least median error in nine contests."""
    models = contestants(budget, seed)
    scores = [Contest(target, examples, seed=100 * seed + run).errors(models) for run in range(9)]
    return min(models, key=lambda name: np.median([score[name] for score in scores]))


assert winner("waves", examples=200, budget=16) in ("polynomial", "Fourier", "radial")
assert winner("cliffs", examples=200, budget=7) == "tree"
assert winner("no pattern", examples=5000, budget=16) == "table"

# %% [markdown]
# ### Two more misreadings
#
# **"An approximator needs logarithmically fewer weights than there are states."** There is no such law. Two weights
# fit a straight line over a million states. Values with no pattern need a weight each. What counts is how well the
# features suit the values.
#
# **"A parametric method throws its data away."** It *can*, since the weights are all it needs to predict. Your tiles
# used each example once. But the contestants were fitted to a stored batch. Dropping data is a choice of the
# learning method, which [notebook 09](09_batch_vs_incremental.ipynb) examines.

# %% [markdown]
# ## 9 · Adding actions
#
# To choose actions we will need $\hat q(s,a,w)$, the value of taking $a$ in $s$. An approximator can be laid out in
# three ways:
#
# | Input | Output | To find the best action |
# |---|---|---|
# | $s$ | $\hat v(s,w)$ | You need a model of where actions lead |
# | $s$ and $a$ | $\hat q(s,a,w)$ | One evaluation for each action |
# | $s$ | $\hat q(s,a,w)$ for all $a$ | One evaluation, if the actions can be listed |
#
# **Predict.** For the second layout, we could append a one-hot action to $x(s)$. Could a linear $\hat q$ then
# prefer *left* in some states, and *right* in others?

# %% [markdown]
# ### Exercise 2.7 · State-action features · 8 min
#
# Give each action its own block of features, action 0's first. In $x(s,a)$, the block of $a$ is a copy of $x(s)$, and
# the others are zero. With $x(s) = (1, 0.5)$ and three actions, $x(s,1) = (0, 0,\ 1, 0.5,\ 0, 0)$.
#
# Then write the third layout for the same flat weights: `all_values` returns $w \cdot x(s,a)$ for every $a$.
# With $w = (1, 2,\ 3, 4,\ 5, 6)$ that is $(2, 5, 8)$. You can do this without building any $x(s,a)$.


# %%
def state_action(x, action, actions):
    """Return x(s, a), a flat array of `actions * len(x)` features."""
    ### BEGIN SOLUTION
    blocks = np.zeros((actions, len(x)))
    blocks[action] = x
    return blocks.ravel()
    ### END SOLUTION


def all_values(w, x, actions):
    """Return an array with a value for each action."""
    ### BEGIN SOLUTION
    return w.reshape(actions, len(x)) @ x
    ### END SOLUTION


# %%
vl.check("2.7", state_action, all_values)

# %% [markdown]
# Picture a corridor from $s = 0$ to 1, with an exit at each end. You choose a direction, and pay for the distance to
# that exit: $q(s, \text{left}) = -s$ and $q(s, \text{right}) = s - 1$. We fit both kinds of features, with $x(s) = (1, s)$.

# %%
pair, every, whose = vl.yours("2.7", state_action, all_values)
s = np.linspace(0, 1, 21)
xs, q = np.column_stack([np.ones(21), s]), np.column_stack([-s, s - 1])
appended = np.array([[*x, a == 0, a == 1] for x in xs for a in (0, 1)])
blocks = np.array([pair(x, a, 2) for x in xs for a in (0, 1)])
w_appended, w_blocks = (np.linalg.lstsq(X, q.ravel(), rcond=None)[0] for X in (appended, blocks))

fig, (left, right) = vl.figure(1, 2, size=(10, 3.4), sharey=True)
sharing.corridor(left, s, (appended @ w_appended).reshape(21, 2), q, "A one-hot action, appended")
sharing.corridor(right, s, [every(w_blocks, x, 2) for x in xs], q, f"Blocks: {whose}")
vl.show(fig, alt="With an appended action both fits are flat. With blocks they cross.")
assert np.allclose(appended @ w_appended, -0.5)

# %% [markdown]
# It could not. An appended action only adds a constant to a value that all actions share, so they rank the same in
# every state. Here the opposite slopes cancel, and nothing is learned. A network can take such an input, because its
# hidden units mix state and action.
#
# With blocks, the last two layouts are the same function: a row of weights for each action.
# [Notebook 06](06_sarsa.ipynb) drives a car with it.

# %% [markdown]
# ## Takeaways
#
# - A linear value is $w \cdot x(s)$. The table is the case of one-hot features.
# - An update at $s$ moves $s'$ by $\alpha\delta\,x(s) \cdot x(s')$. Features decide who learns from whom.
# - Sharing fills gaps, averages noise and saves memory. Its price is a floor under the error.
# - A low floor is not enough: the weights must also be learnable, from the data and in the time that you have.
# - No approximator wins everywhere. Each is a guess about the shape of the values.

# %% [markdown]
# ## Questions
#
# <details><summary><b>You go from 8 tilings to 32, and keep α = 0.1. What happens?</b></summary>
#
# An update used to move a value by 0.8 of its error. Now it moves it by 3.2 times the error, leaving −2.2 times the error.
# The weights blow up. Divide $\alpha$ by the number of tilings.
# </details>
#
# <details><summary><b>Can adding a feature raise the floor? Can it raise the error?</b></summary>
#
# Never the floor, since the new weight could be 0. But it can raise the error of a fit to noisy data, by (2.10).
# </details>
#
# <details><summary><b>The policy changes, but by luck the true values do not. Can the best weights change?</b></summary>
#
# Yes. The policy also decides $\mu$, and the best fit favours the states that are visited most.
# </details>
#
# <details><summary><b>The cosine with the vector c of (2.5) often gets the step size α / ‖c‖. For which feature does that rule fail?</b></summary>
#
# For the constant, $c = 0$, where it divides by zero. Give that one plain $\alpha$, as `vl.Fourier(..., damped=True)` does.
# </details>

# %% [markdown]
# ## Reading
#
# - Sutton and Barto, *Reinforcement Learning: An Introduction*, 2nd edition (2018): Sections 9.1 to 9.5, and 9.7.
# - Konidaris, Osentoski and Thomas, *Value Function Approximation in Reinforcement Learning Using the Fourier Basis* (2011).
#
# **Next:** every model here squeezed its examples into a few numbers. [Notebook 03](03_kernel_and_memory.ipynb) asks what
# happens if we keep the examples instead.
