/* The steps of script.h that have to do with objects, charges, contexts and readings. */

static const ObjectKind object_kinds[THING_KINDS] = {[MANAGED] = OBJECT_MANAGED,
                                                     [IMPORTED] = OBJECT_IMPORT,
                                                     [ARRAY] = OBJECT_ARRAY,
                                                     [PHYSICAL] = OBJECT_PHYSICAL,
                                                     [STREAM] = OBJECT_STREAM};

static inline uint64_t handle_of(const Script *script, const ModelThing *thing)
{
    return address_of(script, (1 + (thing - script->device->things)) << 20);
}

static inline void make_thing(Script *script, ModelThing *it, ThingKind kind)
{
    *it = (ModelThing){kind, script->site, .references = 1, .born = script->seq + 1};
    it->context = kind == PHYSICAL ? 0 : pick_context(script);
    it->bytes = 1 + PICK(20000);
    TELL(ObjectEvent, EVENT_OBJECT, .site = this_site(script), .kind = object_kinds[kind],
         .key = cmt_object_key(object_kinds[kind], handle_of(script, it)),
         .bytes = (uint64_t)it->bytes, .context = (uint64_t)it->context, .born = it->born,
         .references = 1);
}

static inline void change_thing(Script *script)
{
    ModelThing *it = &script->device->things[PICK(THINGS)];
    uint64_t handle = handle_of(script, it);
    uint64_t key = cmt_object_key(object_kinds[it->kind], handle);
    int choice = PICK(5);
    if (it->kind == NO_THING) {
        make_thing(script, it, 1 + PICK(THING_KINDS - 1));
    } else if (it->kind == MANAGED && choice == 0) {
        make_thing(script, it, MANAGED);
        TELL(KeyEvent, EVENT_RELEASE, key, script->seq); /* of the one before, too late */
    } else if (it->kind == PHYSICAL && choice == 0) {
        TELL(KeyEvent, EVENT_RETAIN, .key = key);
        TELL(ObjectEvent, EVENT_OBJECT, .site = site_id(script->ordinal, it->site),
             .kind = OBJECT_MAPPING, .key = cmt_object_key(OBJECT_MAPPING, handle + it->mappings++),
             .bytes = (uint64_t)it->bytes, .target = key, .born = script->seq, .references = 1);
    } else if ((it->kind == PHYSICAL || it->kind == IMPORTED) && choice == 1) {
        TELL(KeyEvent, EVENT_RETAIN, .key = key);
        it->references++;
    } else if (it->mappings > 0 && (choice == 2 || it->references == 0)) {
        TELL(KeyEvent, EVENT_RELEASE, cmt_object_key(OBJECT_MAPPING, handle + --it->mappings),
             script->seq);
    } else {
        TELL(KeyEvent, EVENT_RELEASE, key, script->seq);
        it->references--;
    }
    it->kind = it->references + it->mappings ? it->kind : NO_THING;
}

static inline ModelCharge tell_charge(Script *script, int sign)
{
    ModelCharge charge = {.site = script->site, .context = pick_context(script)};
    charge.account = PICK(ITEM_COUNT + 2);
    charge.bytes = 1 + PICK(sign > 0 ? 3000 : 9000);
    TELL(ChargeEvent, EVENT_CHARGE, .site = this_site(script),
         .account = charge.account == ARRAY_PADDING ? ACCOUNT_ARRAY_PADDING
                    : charge.account == ARRAY_HOLES ? ACCOUNT_ARRAY_HOLES
                                                    : (uint32_t)charge.account,
         .context = (uint64_t)charge.context, .bytes = sign * charge.bytes);
    return charge;
}

static inline bool is_like(const ModelCharge *one, const ModelCharge *other)
{
    return one->account == other->account && one->context == other->context;
}

static inline void add_charge(Script *script)
{
    ModelDevice *device = script->device;
    ModelCharge charge = tell_charge(script, 1);
    for (ModelCharge *it = device->charges; it < device->charges + device->charge_count; it++) {
        if (is_like(it, &charge) && it->site == charge.site) {
            it->bytes += charge.bytes;
            return;
        }
    }
    device->charges[device->charge_count++] = charge;
}

/* Those that are spent, and those of a context that has gone. */
static inline void drop_charges(ModelDevice *device)
{
    int count = 0;
    for (int i = 0; i < device->charge_count; i++) {
        ModelCharge it = device->charges[i];
        if (it.bytes && (!it.context || device->has_context[it.context])) {
            device->charges[count++] = it;
        }
    }
    device->charge_count = count;
}

static inline void give_charge_back(Script *script)
{
    ModelCharge back = tell_charge(script, -1);
    for (int any_site = 0; any_site <= 1; any_site++) {
        for (int i = script->device->charge_count; i-- > 0;) {
            ModelCharge *it = &script->device->charges[i];
            if (is_like(it, &back) && (any_site || it->site == back.site)) {
                int64_t part = it->bytes < back.bytes ? it->bytes : back.bytes;
                it->bytes -= part;
                back.bytes -= part;
            }
        }
    }
    drop_charges(script->device);
}

static inline void destroy_context(Script *script, int context)
{
    ModelDevice *device = script->device;
    device->has_context[context] = false;
    script->ended_last_context = !device->has_context[1] && !device->has_context[2];
    script->before_end = accounts_of(device);
    TELL(ContextEvent, EVENT_CONTEXT, (uint64_t)context,
         script->ended_last_context ? LAST_CONTEXT_DESTROYED : CONTEXT_DESTROYED);
    for (ModelAllocation *it = device->allocations; it < device->allocations + ALLOCATIONS; it++) {
        *it =
            device->blocks[it->start / BLOCK_SIZE].context == context ? (ModelAllocation){0} : *it;
    }
    close_empty_blocks(device);
    for (ModelThing *it = device->things; it < device->things + THINGS; it++) {
        *it = it->context == context ? (ModelThing){0} : *it;
    }
    drop_charges(device);
}

static inline void change_context(Script *script)
{
    int context = 1 + PICK(CONTEXTS);
    if (!script->device->has_context[context]) {
        script->device->has_context[context] = true;
        TELL(ContextEvent, EVENT_CONTEXT, (uint64_t)context, CONTEXT_CREATED);
    } else if (PICK(3) == 0) {
        destroy_context(script, context);
    }
}

static inline void set_level(Script *script)
{
    ModelDevice *device = script->device;
    device->unattributed = PICK(2) ? PICK(4000) - 1000 : 0;
    device->managed = PICK(3) * 4096;
    device->other_processes = PICK(3) * 100000;
    TELL(LevelEvent, EVENT_LEVEL, device->unattributed, device->managed, device->other_processes,
         .unlisted = device->managed);
}

/* These move no bucket. */
static inline void tell_the_rest(Script *script)
{
    int64_t number = PICK(5000);
    Allocator allocator = {"a", number, 2 * number, number, (uint64_t)number % 2};
    allocator.name[0] = (char)('a' + PICK(MOST_ALLOCATORS + 2));
    TELL(AllocatorEvent, EVENT_ALLOCATOR, allocator);
    TELL(MigrationEvent, EVENT_MIGRATION, this_site(script), {number, 2 * number, 3, 4});
    NeighboursEvent neighbours = {{EVENT_NEIGHBOURS, (uint16_t)script->ordinal,
                                   (uint32_t)(sizeof(Event) + number % 3 * sizeof(Neighbour))},
                                  {{10, number, "viewer"}, {11, -1, ""}}};
    script->sink(script->target, &neighbours.head);
}
