"""A match described as data goes in, and a record for each seat comes out. Nothing here knows of suites.

`match` has that description, and `schedule` plays many. Compiled built-in agents play side by side, in
`batches`. For any other, `snapshot` copies the user's code, and `isolation` hands it to a `worker` process.
`executors` sends both kinds to local threads or a cluster, and `store` and `match_file` keep the `records`.
"""
