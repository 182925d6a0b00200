//! instep's desync hunter: twins, bisection and shrinking.
