# List the recipes.
default:
    @just --list

# Play the built-in siege.
run *arguments:
    cargo run --release -- run {{ arguments }}

# Run the tests.
test:
    cargo test --workspace

# Run everything that a change must pass.
ci:
    bash .ci/run

# Measure the figures in docs/performance.md.
bench:
    cargo run --release -- bench --agents 100000
    cargo bench --workspace --bench '*'

# Accept a deliberate change to the siege's hashes.
golden:
    cargo run --release -- run --hashes target/siege.hashes
    awk '$1 % 100 == 0' target/siege.hashes > tests/golden/siege.hashes
