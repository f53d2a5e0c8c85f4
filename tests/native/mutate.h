/* Seeded damage to frames, for the fuzzers. */
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#define MUTANT_BYTES_MAX 256

/* Over the bytes from `first` to `end`, into the two at `at`. */
static void
put_checksum(uint8_t *data, int first, int end, int at, uint32_t sum)
{
	data[at] = data[at + 1] = 0;
	for (int i = first; i < end; i++)
		sum += (uint32_t)data[i] << (i % 2 ? 0 : 8);
	while (sum >> 16)
		sum = (sum & 0xffff) + (sum >> 16);
	data[at] = (uint8_t)(~sum >> 8);
	data[at + 1] = (uint8_t)~sum;
}

/* Most changes fall on the headers. A fresh checksum of IPv4 or ICMPv6 lets half of them past that first check. */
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
	if (data[13] == 0 && random() % 2)
		put_checksum(data, 14, 14 + (data[14] & 15) * 4, 24, 0);
	if (data[13] == 0xdd && data[20] == 58 && 54 + data[19] <= MUTANT_BYTES_MAX && random() % 2)
		put_checksum(data, 22, 54 + data[19], 56, 58 + data[19]);
	return random() % 3 ? length : (uint32_t)(random() % MUTANT_BYTES_MAX);
}
