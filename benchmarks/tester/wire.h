/* Byte order and layout of Ethernet frames, without alignment assumptions. */
#ifndef WIRE_H
#define WIRE_H

#include <stdint.h>

#define MAC_BYTES 6
#define ETH_HEADER_BYTES 14
#define ETH_TYPE_OFFSET 12
#define ETH_TYPE_IPV4 0x0800
#define ETH_TYPE_ARP 0x0806
#define ETH_TYPE_VLAN 0x8100
#define VLAN_TAG_BYTES 4
#define VLAN_ID_MASK 0x0fff
#define FCS_BYTES 4

/* One end of a link. The address is in host order. */
struct station {
	uint8_t mac[MAC_BYTES];
	uint32_t address;
};

static inline uint64_t
load_be(const uint8_t *from, unsigned int bytes)
{
	uint64_t value = 0;

	for (unsigned int i = 0; i < bytes; i++)
		value = value << 8 | from[i];
	return value;
}

static inline void
store_be(uint8_t *to, unsigned int bytes, uint64_t value)
{
	for (unsigned int i = bytes; i-- > 0; value >>= 8)
		to[i] = (uint8_t)value;
}

#endif
