"""A Gaussian process given a network of any size, in time proportional to the targets.

Each tile t has its own posterior, and a share sₜ(x) of each place, where the shares sum to one:

    mean(x) = Σₜ sₜ(x) meanₜ(x)        variance(x) = Σₜ sₜ(x) varianceₜ(x)
"""

import numpy as np

from pm25core.models.gaussian.blocks import Prediction, Targets, means_in_blocks, predict_in_blocks, summed_covariances
from pm25core.models.gaussian.kernel import DAY, PLACE
from pm25core.models.gaussian.lattice import Lattice
from pm25core.models.gaussian.network import Network
from pm25core.models.gaussian.posterior import Posterior

# The lattice's step is at most so many km, and this part of the range. It is used where it has a third as many nodes.
_LATTICE_KM = 4.0
_STEPS_A_RANGE = 12
_LEAST_SAVING = 3
# Within so many short ranges of a reading, that term's peak is too sharp to interpolate.
_EXACT_SHORT_RANGES = 4
_MANY_TARGETS = 10_000
_MANY_MEANS = 3000


class Field:
    """`rescale` and `outliers_from` are those of each tile's `Posterior`."""

    def __init__(
        self, network: Network, values: np.ndarray, rescale: bool = True, outliers_from: float | None = None
    ) -> None:
        self._network = network
        self._kernel = network.kernel
        self._tiles = network.tiles
        self._values = values
        self._rescale = rescale
        self._outliers_from = outliers_from
        self._posteriors: dict[int, Posterior] = {}

    def predict(self, targets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The mean and the variance of a new reading at each target, in double precision unless they are many."""
        if len(targets) > _MANY_TARGETS and not np.ptp(targets[:, DAY]):
            return self._in_blocks(targets)[:2]
        mean = np.zeros(len(targets))
        variance = np.zeros(len(targets))
        for tile, rows, share in self._tiles.shares(targets[:, PLACE]):
            local_mean, local_variance = self._posterior(tile).predict(targets[rows])
            mean[rows] += share * local_mean
            variance[rows] += share * local_variance
        return mean, variance

    def predict_quickly(self, targets: np.ndarray) -> Prediction:
        """The same to about four digits, for targets of one time.

        Without features, the field is smooth away from the readings. There, dense targets are interpolated.
        """
        kernel = self._kernel
        lattice = Lattice(targets[:, PLACE], min(_LATTICE_KM, kernel.range_km / _STEPS_A_RANGE))
        if kernel.stretch or lattice.size > len(targets) / _LEAST_SAVING:
            return self._in_blocks(targets)
        nodes = np.column_stack([lattice.nodes(), np.full(lattice.size, targets[0, DAY])])
        smooth = Prediction(*lattice.interpolated(np.array(self._in_blocks(nodes))))
        if len(near := np.flatnonzero(smooth.nearest < _EXACT_SHORT_RANGES * kernel.short_range_km)):
            for values, exact in zip(smooth, self._in_blocks(targets[near]), strict=True):
                values[near] = exact
        return smooth

    def outliers(self) -> np.ndarray:
        """(n,): which readings have lost weight, each in its own tile."""
        found = np.zeros(len(self._values), bool)
        for tile in range(len(self._tiles)):
            own = self._tiles.own(tile)
            found[own] = self._posterior(tile).outlier_variances[: len(own)] > 0
        return found

    def ignore(self, readings: np.ndarray) -> None:
        """Give some readings, by position, no weight from now on."""
        self._network = self._network.ignoring(readings)

    def mean(self, targets: np.ndarray) -> np.ndarray:
        """The mean at each target, without the variance, which costs more."""
        mean = np.zeros(len(targets))
        is_many = len(targets) > _MANY_MEANS and not np.ptp(targets[:, DAY])
        laid_out = Targets(self._kernel, targets) if is_many else None
        for tile, rows, share in self._tiles.shares(targets[:, PLACE]):
            posterior = self._posterior(tile)
            if laid_out:
                mean[rows] += share * means_in_blocks(posterior, posterior.weights[:, None], laid_out, rows)[:, 0]
            else:
                mean[rows] += share * posterior.mean(targets[rows])
        return mean

    def interpolate(self, values: np.ndarray, targets: np.ndarray) -> np.ndarray:
        """(m, k): other values (n, k) at the same readings, weighed as the field's own are. All are of one time."""
        centre = values.mean(axis=0)
        found = np.tile(centre, (len(targets), 1))
        laid_out = Targets(self._kernel, targets)
        for tile, rows, share in self._tiles.shares(targets[:, PLACE]):
            posterior = self._posterior(tile)
            weights = posterior.solve(values[self._tiles.monitors(tile)] - centre)
            found[rows] += share[:, None] * means_in_blocks(posterior, weights, laid_out, rows)
        return found

    def variance_of_sums(self, targets: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """(sums,): the squared error of weighted sums of the field. `targets` (sums, terms, 3 + p) are of one time.

        Whichever tiles it spans, the estimate of a sum with weights w is linear in the readings, aᵀy. So its error is

            wᵀ k(X*, X*) w  −  2 aᵀ K* w  +  aᵀ K a
        """
        sums, terms = weights.shape
        flat = targets.reshape(sums * terms, -1)
        laid_out = Targets(self._kernel, flat)
        reading_weights = np.zeros((len(self._values), sums))  # a, for each sum
        outlier_variances = np.zeros(len(self._values))
        scale = np.zeros(sums)
        for tile, rows, share in self._tiles.shares(flat[:, PLACE]):
            posterior = self._posterior(tile)
            monitors = self._tiles.monitors(tile)
            touched, sum_of = np.unique(rows // terms, return_inverse=True)
            cross = summed_covariances(
                self._kernel, posterior.inputs, laid_out, rows, share * weights.flat[rows], sum_of
            )
            reading_weights[monitors[:, None], touched] += posterior.solve(cross)
            outlier_variances[monitors] = np.maximum(outlier_variances[monitors], posterior.outlier_variances)
            scale[touched] += np.bincount(sum_of, share) * posterior.scale / terms
        noise = self._kernel.nugget + self._network.extra_noise + outlier_variances
        of_targets = np.einsum("si,sij,sj->s", weights, self._kernel.between(targets, targets), weights)
        variance = of_targets + noise @ reading_weights**2 + self._terms_of_readings(reading_weights, laid_out, weights)
        return scale * np.maximum(variance, 0)

    def _terms_of_readings(self, a: np.ndarray, targets: Targets, weights: np.ndarray) -> np.ndarray:
        """(sums,): aᵀ k(X, X) a − 2 aᵀ K* w. A tile's own readings enter few sums, so most of k is never needed."""
        inputs = self._network.inputs
        sums, terms = weights.shape
        by_sum = np.ascontiguousarray(a.T)
        uses = by_sum != 0
        total = np.zeros(sums)
        # k is symmetric, so a pair of readings is taken once, in the earlier tile, and counts twice.
        multiplicity = np.full(len(inputs), 2.0)
        for tile in range(len(self._tiles)):
            own = self._tiles.own(tile)
            multiplicity[own] = 1
            entered = np.flatnonzero(a[own].any(axis=0))
            if not len(entered):
                continue
            others = np.flatnonzero(uses[entered].any(axis=0) & (multiplicity > 0))
            among = self._kernel.between(inputs[own], inputs[others])
            products = (by_sum[entered].take(others, axis=1) * multiplicity[others]) @ among.T  # (entered, own)
            rows = (entered[:, None] * terms + np.arange(terms)).ravel()
            sum_of = np.arange(len(rows)) // terms
            products -= 2 * summed_covariances(self._kernel, inputs[own], targets, rows, weights.flat[rows], sum_of).T
            total[entered] += np.vecdot(products, by_sum[entered[:, None], own])
            multiplicity[own] = 0
        return total

    def _in_blocks(self, inputs: np.ndarray) -> Prediction:
        targets = Targets(self._kernel, inputs)
        sums = np.zeros((3, len(inputs)))
        for tile, rows, share in self._tiles.shares(inputs[:, PLACE]):
            for total, values in zip(sums, predict_in_blocks(self._posterior(tile), targets, rows), strict=True):
                total[rows] += share * values
        return Prediction(*sums)

    def _posterior(self, tile: int) -> Posterior:
        prior = self._network.prior(tile)
        if tile not in self._posteriors or self._posteriors[tile].prior is not prior:
            values = self._values[self._tiles.monitors(tile)]
            self._posteriors[tile] = Posterior(prior, values, self._rescale, self._outliers_from)
        return self._posteriors[tile]
