#include <libdeflate.h>
#include <string.h>

#include "store/piece.h"
#include "unit.h"

enum { POINTS = 50, SLAB = 64, ROW_BYTES = 128 };

static Piece piece_of(Packer *packer, const uint8_t *const *rows, int first, int end)
{
    return pack_piece(packer, (PieceHeader){.first = first, .count = (int16_t)(end - first)},
                      rows + first, NULL);
}

static void check_chunks(const Lane *lane, GBytes *content, const uint8_t *const *rows)
{
    struct libdeflate_decompressor *decompressor = libdeflate_alloc_decompressor();
    Chunk chunk = first_chunk(content);
    for (int i = 0; i < lane->field_count; i++) {
        chunk = i ? next_chunk(chunk) : chunk;
        size_t bytes = lane->fields[i].bytes;
        uint8_t plain[SLAB * ROW_BYTES];
        CU_ASSERT_EQUAL(libdeflate_zlib_decompress(decompressor, chunk.data, chunk.bytes, plain,
                                                   SLAB * bytes, NULL),
                        LIBDEFLATE_SUCCESS);
        for (int row = 0; row < POINTS; row++)
            CU_ASSERT_EQUAL(memcmp(plain + row * bytes, rows[row] + lane->fields[i].offset, bytes),
                            0);
    }
    libdeflate_free_decompressor(decompressor);
}

TEST(overlapping_pieces_join_into_the_chunks_of_a_whole_slab)
{
    Description description = {.kernel_count = 1,
                               .kernel_lengths = (int[]){1},
                               .point_count = POINTS,
                               .slab_points = SLAB,
                               .count_bytes = 4};
    g_autoptr(Layout) layout = layout_new(&description);
    g_autoptr(Packer) packer = packer_new(layout);
    uint8_t storage[POINTS][ROW_BYTES];
    const uint8_t *rows[POINTS];
    for (int row = 0; row < POINTS; row++) {
        for (int i = 0; i < ROW_BYTES; i++)
            storage[row][i] = (uint8_t)(row * 7 + i * i);
        rows[row] = storage[row];
    }
    g_autoptr(GBytes) whole = piece_of(packer, rows, 0, POINTS).content;
    check_chunks(layout->lanes, whole, rows);

    Piece pieces[] = {piece_of(packer, rows, 0, 20), piece_of(packer, rows, 5, 25),
                      piece_of(packer, rows, 25, POINTS)};
    GBytes *contents[] = {pieces[0].content, pieces[1].content, pieces[2].content};
    g_autoptr(GBytes) joined = join_pieces(packer, pieces, contents, G_N_ELEMENTS(pieces));
    check_chunks(layout->lanes, joined, rows);
    for (size_t i = 0; i < G_N_ELEMENTS(contents); i++)
        g_bytes_unref(contents[i]);
}
