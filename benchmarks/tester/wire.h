/* Byte order and layout of Ethernet frames, without alignment assumptions. */
#ifndef WIRE_H
#define WIRE_H

#include <endian.h>
#include <stdint.h>
#include <string.h>

#define MAC_BYTES 6
#define ETH_HEADER_BYTES 14
#define ETH_TYPE_OFFSET 12
#define ETH_TYPE_IPV4 0x0800
#define ETH_TYPE_IPV6 0x86dd
#define ETH_TYPE_VLAN 0x8100
#define VLAN_TAG_BYTES 4
#define VLAN_ID_MASK 0x0fff
#define FCS_BYTES 4
#define IP6_BYTES 16

/* One end of a link. The IPv4 address is in host order. */
struct station {
	uint8_t mac[MAC_BYTES];
	uint32_t address;
	uint8_t address6[IP6_BYTES];
};

static inline uint16_t
load_be16(const uint8_t *from)
{
	uint16_t value;

	memcpy(&value, from, sizeof(value));
	return be16toh(value);
}

static inline void
store_be16(uint8_t *to, uint16_t value)
{
	value = htobe16(value);
	memcpy(to, &value, sizeof(value));
}

static inline uint32_t
load_be32(const uint8_t *from)
{
	uint32_t value;

	memcpy(&value, from, sizeof(value));
	return be32toh(value);
}

static inline void
store_be32(uint8_t *to, uint32_t value)
{
	value = htobe32(value);
	memcpy(to, &value, sizeof(value));
}

static inline uint64_t
load_be64(const uint8_t *from)
{
	uint64_t value;

	memcpy(&value, from, sizeof(value));
	return be64toh(value);
}

static inline void
store_be64(uint8_t *to, uint64_t value)
{
	value = htobe64(value);
	memcpy(to, &value, sizeof(value));
}

/* Returns the frame's new start, which lies a tag's length before the old one. */
static inline uint8_t *
push_vlan_tag(uint8_t *frame, uint16_t vlan)
{
	uint8_t *tagged = memmove(frame - VLAN_TAG_BYTES, frame, ETH_TYPE_OFFSET);

	store_be32(tagged + ETH_TYPE_OFFSET, (uint32_t)ETH_TYPE_VLAN << 16 | vlan);
	return tagged;
}

#endif
