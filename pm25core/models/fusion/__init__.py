"""The default model: monitors, satellite and weather in one Gaussian process.

For a place s and a time t, within a window of some weeks around t:

    √PM2.5(s, t) = μ  +  z(s, t)ᵀ β(ℓₜ)  +  (ℓₜ / μ) · u(s)  +  v(s, t)  +  e(s, t)  +  ε

    μ   the window's mean of √PM2.5, and ℓₜ the level of time t: the same mean at t alone    `window`
    z   the covariates' normal scores, less their mean at t          `features`, `aerosol`, `filling`
    β   slopes, which steepen with the level                                                  `trend`
    u   the persistent field: what a place differs by for weeks ("lasting" in the settings)  `window`
    v   the transient field: the weather of the day ("passing"), its level included          `fields`
    e   local events: zero, but around a reading that the evidence bears out       `events`, `plumes`
    ε   noise, which is larger at a monitor that often disagrees with its neighbours          `noise`

u and v are independent Gaussian processes, in the notation of `models.gaussian`. They are estimated in turn: u from
each monitor's mean residual, and v from what that leaves. The `posterior` mixes the first four terms with plain
kriging, by a weight that their `held_out` errors bear out. `indirect` adds readings of PM10 and of low-cost sensors.
`tuning` learns β, the kernels, the weight and the intervals' `calibration`, and `model` is the estimator.
Constants without a derivation were chosen by held-out error on the data sets of docs/accuracy.md.
"""
