"""Bottom-up event boundaries, after section 2.1 of Kothinti, Sell, Watanabe and Elhilali (2019).

`cochlea` turns audio into an auditory spectrogram, and `background` sets it against its own background.
`boltzmann` and `stack` learn a filter over it, `change` measures salience in the result, and `onsets`
picks events. Time runs along the first axis, and no module here needs PyTorch.
"""
