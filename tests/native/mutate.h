/* Seeded damage to frames, for the fuzzers. */
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#define MUTANT_BYTES_MAX 256

/* Most changes fall on the headers. A fresh IPv4 checksum lets half of them past that first check. */
static uint32_t
mutate(uint8_t *data, const uint8_t *seed, uint32_t length)
{
	static const uint8_t edges[] = { 0, 1, 0x08, 0x14, 0x2e, 0x45, 0x46, 0x4f, 0x7f, 0x80, 0xff };

	for (int i = 0; i < MUTANT_BYTES_MAX; i++)
		data[i] = (uint8_t)random();
	memcpy(data, seed, length);
	for (long changes = random() % 4; changes > 0; changes--)
		data[random() % 2 ? 12 + random() % 32 : random() % length] =
			random() % 2 ? edges[random() % sizeof(edges)] : (uint8_t)random();
	if (data[13] == 0 && random() % 2) {
		uint32_t sum = 0;

		data[24] = data[25] = 0;
		for (int i = 0; i < (data[14] & 15) * 4; i += 2)
			sum += (uint32_t)data[14 + i] << 8 | data[15 + i];
		while (sum >> 16)
			sum = (sum & 0xffff) + (sum >> 16);
		data[24] = (uint8_t)(~sum >> 8);
		data[25] = (uint8_t)~sum;
	}
	return random() % 3 ? length : (uint32_t)(random() % MUTANT_BYTES_MAX);
}
