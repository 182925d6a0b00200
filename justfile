set positional-arguments

front_ends := quote(justfile_directory() / "front-ends" / "Cargo.toml")
godot := quote(justfile_directory() / "front-ends" / "godot")

# List the recipes.
default:
    @just --list

# Play the siege in a window: alone, or with --host, --join TICKET or --watch REPLAY. The first run builds Bevy.
[no-cd]
play *arguments:
    @cargo run --manifest-path {{ front_ends }} --bin play-siege -- "$@"

# Play the duel in the same way.
[no-cd]
duel *arguments:
    @cargo run --manifest-path {{ front_ends }} --bin play-duel -- "$@"

# Play the siege in Godot 4.6, which is $GODOT or `godot`: from a menu, or with --join TICKET.
[no-cd]
godot *arguments:
    @bash {{ godot }}/build
    @"${GODOT:-godot}" --path {{ godot }}/siege -- "$@"

# Build, lint and test the front ends, or one part: bevy, csharp, godot, together or new-game.
front-ends *part:
    bash front-ends/check {{ part }}

# Let bots play the built-in siege, with no window.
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
    cargo bench --workspace --bench '*'
    "${CARGO_TARGET_DIR:-target}/release/instep" bench --agents 100000
    cargo run --manifest-path crates/compare/Cargo.toml --release --locked

# Kill a host and fill its disk, and have Prometheus scrape one. It needs Linux, prometheus and promtool.
soak-host seeds="1":
    mkdir -p target/small-disk
    INSTEP_SEEDS={{ seeds }} INSTEP_SMALL_DISK="$PWD/target/small-disk" unshare --map-root-user --mount sh -c \
        'mount -t tmpfs -o size=64m tmpfs "$INSTEP_SMALL_DISK" && cargo test --workspace --test end_to_end network::host -- --ignored --nocapture'

# Play seeds of a siege on a bad network, large matches between real processes, and 200 battles. Then soak a host.
soak seeds="1000": && soak-host
    cargo bench --workspace --bench network -- soak 0 {{ seeds }}
    cargo test --workspace --test end_to_end network -- --ignored --skip network::host
    cargo test --workspace --test net chaos -- --ignored
    INSTEP_SEEDS={{ seeds }} cargo test --workspace --test net prediction_soak
    INSTEP_SEEDS=200 cargo test --workspace --release --test end_to_end battle::each_side -- --nocapture

# Hunt in the three games, which must be clean, and in each planted bug, which must be named to its line.
soak-hunt seeds="200" runs="20":
    cargo build --workspace --release
    target/release/instep hunt --agents 700 --ticks 600 --seeds {{ seeds }}
    target/release/economy hunt --seeds {{ seeds }}
    target/release/duel hunt --seeds {{ seeds }}
    INSTEP_SEEDS={{ runs }} cargo test --workspace --release --test end_to_end source_lines -- --ignored --nocapture

# Play a siege and a battle on other processors, and compare every tick's hash. docs/platforms.md says what it needs.
cross *targets:
    bash crates/cross/run {{ targets }}

# Package the crates, and run the demo and build the examples and a new game from the packages and from git.
package *cargo_options:
    bash tests/install/check {{ cargo_options }}

# List the crates in the order for crates.io. With --upload, publish them, and wait out its rate limit.
publish *options:
    @bash crates/publish "$@"

# Check the dependencies' licences, sources and advisories. It needs cargo-deny.
deny *checks:
    cargo deny check {{ checks }}

# Check that CHANGELOG.md names every break of the facade's API since a revision. It needs python3.
semver baseline="d923122":
    python3 tests/api/check.py {{ quote(baseline) }}

# Accept a deliberate change to the siege's hashes.
golden:
    cargo run --release -- run --hashes target/siege.hashes
    awk '$1 % 100 == 0' target/siege.hashes > tests/golden/siege.hashes

# Generate the C header. It needs cbindgen 0.29. The checksums let `ci` tell a stale header without it.
header:
    cd crates/instep-c && cbindgen --config cbindgen.toml --output include/instep.h src/lib.rs
    cd crates/instep-c && sha256sum cbindgen.toml include/instep.h src/*.rs > header.sha256

# Fuzz the server and the client. It needs a C++ compiler.
fuzz-session runs="1000000":
    crates/fuzz/session {{ runs }}

# Do that, and fuzz every parser. It needs cargo-fuzz. The code is safe Rust, so no sanitizer is used.
fuzz seconds="300": fuzz-session
    cargo run --manifest-path crates/fuzz/Cargo.toml --example seeds
    for target in $(cargo fuzz list --fuzz-dir crates/fuzz | grep -vx -e server -e client); do \
        cargo fuzz run --fuzz-dir crates/fuzz --dev --sanitizer none $target -- -max_total_time={{ seconds }} -timeout=20 -rss_limit_mb=1024 || exit; \
    done
