/* The instructions that calibration times, in families whose members every core runs alike. */
#ifndef MCA_SWEEP_CALIBRATE_FAMILIES_H
#define MCA_SWEEP_CALIBRATE_FAMILIES_H

#include <stdbool.h>

typedef enum { FORM_32, FORM_64, FORM_SSE, FORM_XMM, FORM_YMM, FORM_ZMM, FORMS } Form;

/* In `pattern`, @ is the mnemonic, and these in braces are registers of the form's width:
 *
 *     A  read and written     D  only written     S  only read, or else memory     M  memory
 *
 * After the letter, h halves a vector, x makes it 128 bits, and b, w, l or q makes it an integer
 * register of that size. {+} is the operand that VEX adds, and {G} is a source in a register. */
typedef struct {
    const char *mnemonics; /* parted by spaces. The first is timed. A vector form adds the v. */
    const char *pattern;   /* perhaps with other instructions, each before a semicolon */
    unsigned forms;        /* a bit for each */
} Family;

extern const Family FAMILIES[];
extern const int FAMILY_COUNT;

typedef enum {
    TEST_CHAIN,        /* each copy needs the result of the one before */
    TEST_MEMORY_CHAIN, /* likewise, with a source in memory */
    TEST_RATE,         /* the copies are independent */
    TEST_MEMORY_RATE,
    TESTS
} Test;

enum { RATE_COPIES = 11 };

/* The assembly of a probe, or NULL if the family has no such test. */
char *family_text(const Family *family, const char *mnemonic, Form form, Test test);

/* The place, in such a probe, of the first instruction that the family is about. */
int subject_of(const Family *family);

#endif
