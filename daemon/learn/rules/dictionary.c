#include "daemon/learn/rules/dictionary.h"

bool dictionary_reserve(struct dictionary *dictionary, uint32_t dimensions, uint32_t functions,
                        uint32_t centres)
{
    size_t row_bytes = round_up(centres, CENTRE_BLOCK) * sizeof(float);
    return grid_reserve(&dictionary->coordinates, dimensions ? dimensions : 1, row_bytes) &&
           grid_reserve(&dictionary->coefficients, functions, row_bytes) &&
           grid_reserve(&dictionary->traits, CENTRE_TRAITS, row_bytes);
}

void dictionary_archive(struct dictionary *dictionary, uint32_t dimensions, uint32_t functions,
                        uint32_t budget, struct archive *archive)
{
    if (!archive_count(archive, &dictionary->count, budget) ||
        !archive_holds(archive, sizeof(float) * dictionary->count * (dimensions + functions)) ||
        !archive_allocated(
            archive, dictionary_reserve(dictionary, dimensions, functions, dictionary->count)))
        return;
    size_t row_bytes = dictionary->count * sizeof(float);
    grid_archive(&dictionary->coordinates, dimensions, row_bytes, archive);
    grid_archive(&dictionary->coefficients, functions, row_bytes, archive);
    grid_archive(&dictionary->traits, CENTRE_TRAITS, row_bytes, archive);
    const float *neighbours = dictionary_trait(dictionary, CENTRE_NEIGHBOUR);
    for (uint32_t j = 0; j < dictionary->count && archive_loading(archive); j++)
        archive_below(archive, neighbours[j], dictionary->count);
}

void dictionary_free(struct dictionary *dictionary)
{
    grid_free(&dictionary->coordinates);
    grid_free(&dictionary->coefficients);
    grid_free(&dictionary->traits);
}
