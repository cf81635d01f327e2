package io.millrace.source.postgres.log;

import io.millrace.source.postgres.log.ReplicationSlots.Slot;
import org.jspecify.annotations.Nullable;

/** What becomes of the slot with the pipeline's name before the log is opened. */
enum SlotAction {
    /** Reading goes on from the slot's position. */
    KEEP,
    /** No slot is dropped, and one is made as soon as there is a publication. */
    CREATE,
    /** The slot is dropped, and a new one is made as soon as there is a publication. */
    REPLACE,
    /** The slot serves something else, and the log is not opened. */
    REFUSE;

    enum PublicationState {
        MISSING,
        /** The slot was last read with this publication, or this service has never read the slot. */
        UNCHANGED,
        /** The slot cannot decode with this publication, which is newer than its position or has already failed. */
        CHANGED
    }

    /**
     * The first row that matches decides.
     *
     * <pre>
     * slot                       publication  made by Millrace  action
     * -------------------------  -----------  ----------------  -------
     * absent                     any          any               CREATE
     * other database or plug-in  any          no                REFUSE
     * other database or plug-in  any          yes               REPLACE
     * any                        missing      no                CREATE
     * any                        missing      yes               REPLACE
     * has lost its WAL           any          any               REPLACE
     * intact                     changed      any               REPLACE
     * intact                     unchanged    any               KEEP
     * </pre>
     *
     * Another tool's slot is thus left alone until there is a publication that shows whether it can be read.
     */
    static SlotAction decide(@Nullable Slot slot, PublicationState publication, boolean madeByMillrace) {
        if (slot == null) {
            return CREATE;
        }
        if (!slot.compatible()) {
            return madeByMillrace ? REPLACE : REFUSE;
        }
        return switch (publication) {
            case MISSING -> madeByMillrace ? REPLACE : CREATE;
            case CHANGED -> REPLACE;
            case UNCHANGED -> slot.lost() ? REPLACE : KEEP;
        };
    }
}
