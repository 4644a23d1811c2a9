"""Real servers, a project over HTTP and simulated crowds, for the tests and the benchmarks."""
