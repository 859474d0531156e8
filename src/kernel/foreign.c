/* Files that hold no code for a CPU, told by their signatures. */
#include <string.h>

#include "kernel/source.h"

static const char COPY_TEXT[] = "save the code in it as plain text";
static const char TYPE_TEXT[] = "give the code as text, or its object file";
static const char UNPACK[] = "unpack it first";
static const char COMPILE[] = "compile it first with llc, or give it to a sweep";

static const struct {
    size_t offset;
    const char *signature;
    bool needs_nuls; /* The signature could begin a line of assembly too. */
    const char *kind;
    const char *advice;
} KINDS[] = {
    {0, "%PDF-", false, "a PDF document", COPY_TEXT},
    {0, "%!PS", false, "a PostScript document", COPY_TEXT},
    {0, "{\\rtf", false, "an RTF document", COPY_TEXT},
    {0, "\xD0\xCF\x11\xE0", false, "an Office document", COPY_TEXT},
    {0, "<!DOCTYPE html", false, "a web page", COPY_TEXT},
    {0, "<!doctype html", false, "a web page", COPY_TEXT},
    {0, "<html>", false, "a web page", COPY_TEXT},
    {0, "<html ", false, "a web page", COPY_TEXT},
    {0, "<?xml", false, "an XML document or an SVG picture", COPY_TEXT},
    {0, "<svg ", false, "an SVG picture", TYPE_TEXT},
    {0, "\x89PNG", false, "a PNG picture", TYPE_TEXT},
    {0, "\xFF\xD8\xFF", false, "a JPEG picture", TYPE_TEXT},
    {0, "GIF87a", false, "a GIF picture", TYPE_TEXT},
    {0, "GIF89a", false, "a GIF picture", TYPE_TEXT},
    {0, "BM", true, "a BMP picture", TYPE_TEXT},
    {0, "II*", true, "a TIFF picture", TYPE_TEXT},
    {0, "MM", true, "a TIFF picture", TYPE_TEXT},
    {8, "WEBPVP8", false, "a WebP picture", TYPE_TEXT},
    {4, "ftyp", true, "a HEIF picture or a video", TYPE_TEXT},
    {0, "PK\3\4", false, "a ZIP archive, or a document such as .xlsx or .docx",
     "unpack it, or save it as plain text or CSV"},
    {0, "\x1F\x8B", false, "compressed with gzip", UNPACK},
    {4, "1AY&SY", false, "compressed with bzip2", UNPACK},
    {0, "\3757zXZ", false, "compressed with xz", UNPACK},
    {0, "\x28\xB5\x2F\xFD", false, "compressed with zstd", UNPACK},
    {0, "7z\xBC\xAF", false, "a 7-Zip archive", UNPACK},
    {0, "!<arch>\n", false, "an archive", "extract its objects with `ar x`"},
    {0, "!<thin>\n", false, "a thin archive", "give the objects that `ar t` lists"},
    {0, "\x89HDF", false, "an HDF5 file", "`mca-sweep show` reads results"},
    {0, "\x89MCAREC\n", false, "a recording",
     "`mca-sweep init` makes a study of its file, which `mca-sweep explain` then profiles"},
    {0, "; ModuleID = ", false, "LLVM IR, as -emit-llvm makes", COMPILE},
    {0, "BC\xC0\xDE", false, "LLVM bitcode, as -flto makes", COMPILE},
    {0, "\xDE\xC0\x17\x0B", false, "LLVM bitcode, as -flto makes", COMPILE},
};

bool refuse_foreign_file(const char *path, const char *bytes, size_t length, GError **error)
{
    for (size_t i = 0; i < G_N_ELEMENTS(KINDS); i++) {
        size_t size = strlen(KINDS[i].signature);
        if (KINDS[i].offset + size > length ||
            memcmp(bytes + KINDS[i].offset, KINDS[i].signature, size) != 0 ||
            (KINDS[i].needs_nuls && !is_binary(bytes, length)))
            continue;
        g_autofree char *place = place_text(path, 0);
        return fail(error, ERROR_USAGE, "%s: is %s; %s", place, KINDS[i].kind, KINDS[i].advice);
    }
    return true;
}
