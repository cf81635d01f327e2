package io.millrace.redis.connection;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.lettuce.core.cluster.SlotHash;
import io.millrace.redis.CommandBuffer;
import java.nio.ByteBuffer;

/** Computes the cluster slot of a key, and makes keys that fall into a given slot. */
public final class HashSlots {
    private HashSlots() {}

    public static int of(String key) {
        return SlotHash.getSlot(key.getBytes(UTF_8));
    }

    public static int of(ByteBuffer key) {
        return SlotHash.getSlot(CommandBuffer.bytes(key));
    }

    /**
     * Returns a key in that slot. Another key of the slot would not do as the hash tag, since it may hold braces
     * itself.
     */
    public static String keyIn(int slot, String prefix) {
        return prefix + ":{" + Tags.BY_SLOT[slot] + "}";
    }

    /**
     * The lowest number that hashes to each slot. Stored keys have these in their names, so the rule must never change.
     */
    private static final class Tags {
        private static final int[] BY_SLOT = new int[SlotHash.SLOT_COUNT];

        static {
            int missing = BY_SLOT.length;
            for (int tag = 1; missing > 0; tag++) {
                int slot = of(Integer.toString(tag));
                if (BY_SLOT[slot] == 0) {
                    BY_SLOT[slot] = tag;
                    missing--;
                }
            }
        }

        private Tags() {}
    }
}
