// The tests of the C interface, which play the game in zoo/.
#ifndef SUITE_H
#define SUITE_H

#include "../examples/sample.h"

#define LENGTH(array) (sizeof(array) / sizeof *(array))
// JSON without escaped quotes.
#define JSON(...) #__VA_ARGS__

// Requires a code. An error must have a text, with these words in it.
#define EXPECT(code, words, call) expect(code, words, call, __FILE__, __LINE__)
#define OK(call) EXPECT(INSTEP_CODE_OK, "", call)
#define REQUIRE(truth) require(truth, #truth, __FILE__, __LINE__)
// Requires that the last answer has these words.
#define ANSWERED(words) REQUIRE(strstr(answer.data, words))
// Does something until a condition holds, for at most a minute or so.
#define UNTIL(condition, action)                                                                   \
    for (int tries = 0; (action), !(condition); wait_a_frame()) {                                  \
        REQUIRE(tries++ < 4000);                                                                   \
    }

extern InstepBuffer answer;

void expect(InstepCode wanted, const char *words, InstepCode code, const char *file, int line);
void require(bool truth, const char *what, const char *file, int line);
InstepMatch *start_stepped(void);
// Gives a command, and runs its tick.
void play(InstepMatch *match, const char *command);

void test_frames(void);
void test_replays(void);
void test_server(void);
void test_bad_handles(void);
void test_nulls(void);
void test_short_buffers(void);
void test_bad_text(void);
void test_freeing_during_a_call(void);
void test_freeing_finishes_the_replay(void);
void test_panics(void);

#endif
