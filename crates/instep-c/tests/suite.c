#include "suite.h"

static char text[1 << 16];
InstepBuffer answer = {.data = text, .capacity = sizeof text};

void require(bool truth, const char *what, const char *file, int line) {
    if (!truth) {
        printf("%s:%d: %s does not hold. The last answer: %s\n", file, line, what, text);
        exit(1);
    }
}

void expect(InstepCode wanted, const char *words, InstepCode code, const char *file, int line) {
    char error[2048];
    instep_last_error(&(InstepBuffer){.data = error, .capacity = sizeof error});
    if (code != wanted || (code != INSTEP_CODE_OK && !strstr(error, words))) {
        printf("%s:%d: wanted %d `%s`, and got %d `%s`\n", file, line, wanted, words, code, error);
        exit(1);
    }
    if (code != INSTEP_CODE_OK) {
        // So that the next error cannot pass with this one's text.
        instep_check_version(0);
    }
}

InstepMatch *start_stepped(void) {
    InstepMatch *match;
    OK(instep_match_start(JSON({"stepped": true}), &match));
    return match;
}

void play(InstepMatch *match, const char *command) {
    bool has_ticked;
    OK(instep_match_submit(match, command));
    OK(instep_match_step(match, &has_ticked));
    REQUIRE(has_ticked);
}

int main(void) {
    OK(instep_check_version(INSTEP_VERSION));
    EXPECT(INSTEP_CODE_INCOMPATIBLE, "not 1000", instep_check_version(1000));
    OK(instep_about(&answer));
    ANSWERED("\"name\":\"zoo\"");
    test_frames();
    test_replays();
    test_server();
    test_bad_handles();
    test_nulls();
    test_short_buffers();
    test_bad_text();
    test_freeing_during_a_call();
    test_freeing_finishes_the_replay();
    test_panics();
}
