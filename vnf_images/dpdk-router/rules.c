/* The firewall's rules, on DPDK's ACL library. Each denies a destination, so their order does not matter. */
#include <rte_acl.h>

#include "flows.h"

/* The library wants one byte first, and then groups of four. */
struct input {
	uint8_t protocol;
	struct in6_addr address;
	rte_be16_t port, family;
};

enum field { PROTOCOL, ADDRESS, PORT = ADDRESS + 4, FAMILY, FIELDS };

RTE_ACL_RULE_DEF(acl_rule, FIELDS);

#define FIELD(index, kind, member) \
	{ \
		.type = RTE_ACL_FIELD_TYPE_##kind, .size = sizeof(((struct input *)NULL)->member), .field_index = (index), \
		.input_index = offsetof(struct input, member) / 4, .offset = offsetof(struct input, member) \
	}

static const struct rte_acl_config layout = {
	.num_categories = 1,
	.num_fields = FIELDS,
	.defs = {
		FIELD(PROTOCOL, BITMASK, protocol),
		FIELD(ADDRESS, MASK, address.s6_addr32[0]),
		FIELD(ADDRESS + 1, MASK, address.s6_addr32[1]),
		FIELD(ADDRESS + 2, MASK, address.s6_addr32[2]),
		FIELD(ADDRESS + 3, MASK, address.s6_addr32[3]),
		FIELD(PORT, RANGE, port),
		FIELD(FAMILY, BITMASK, family),
	},
};

const char *
rule_add(struct router *router, const struct rule *rule)
{
	const struct rte_acl_param size = {
		.name = "rules",
		.socket_id = SOCKET_ID_ANY,
		.rule_size = RTE_ACL_RULE_SZ(FIELDS),
		.max_rule_num = RULES_MAX,
	};
	struct acl_rule added = {
		.data = { .category_mask = 1, .priority = RTE_ACL_MIN_PRIORITY, .userdata = 1 },
		.field = {
			[PROTOCOL] = { .value.u8 = rule->protocol, .mask_range.u8 = UINT8_MAX },
			[PORT] = { .value.u16 = rule->first_port, .mask_range.u16 = rule->last_port },
			[FAMILY] = { .value.u16 = rule->family, .mask_range.u16 = UINT16_MAX },
		},
	};

	for (int word = 0; word < 4; word++) {
		const int bits = RTE_MAX(rule->length - 32 * word, 0);

		added.field[ADDRESS + word].value.u32 = rte_be_to_cpu_32(rule->network.s6_addr32[word]);
		added.field[ADDRESS + word].mask_range.u32 = RTE_MIN(bits, 32);
	}
	if (router->rules == NULL && (router->rules = rte_acl_create(&size)) == NULL)
		return "there is no memory for the rules";
	if (rte_acl_add_rules(router->rules, (const struct rte_acl_rule *)&added, 1) != 0)
		return "there are more than " RTE_STR(RULES_MAX) " rules";
	return NULL;
}

const char *
rules_build(struct router *router)
{
	return rte_acl_build(router->rules, &layout) == 0 ? NULL : "the rules do not fit. Give the program more memory";
}

bool
rules_deny(const struct router *router, const struct tuple *tuple)
{
	struct input input = { tuple->protocol, .port = tuple->ports[DESTINATION], rte_cpu_to_be_16(tuple->family) };
	const uint8_t *inputs[] = { (const uint8_t *)&input };
	uint32_t matched;

	if (tuple->family == IPV4)
		input.address.s6_addr32[0] = tuple->addresses[DESTINATION];
	else
		input.address = tuple->addresses6[DESTINATION];
	return rte_acl_classify(router->rules, inputs, &matched, 1, 1) != 0 || matched != 0;
}
