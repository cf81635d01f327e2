package io.millrace.redis.layout;

import io.millrace.model.change.Position;
import io.millrace.model.change.Row;
import io.millrace.model.change.RowShape;
import io.millrace.model.pipeline.Setting;
import io.millrace.redis.CommandBuffer;
import io.millrace.redis.Destination;
import io.millrace.redis.Encoder;
import io.millrace.redis.format.KeyWriter;
import io.millrace.redis.format.Place;
import java.util.function.Consumer;

/** The base class of the encoders for routes with outputs. */
abstract class OutputsEncoder implements Encoder {

    final String partId;
    final RowShape shape;
    private final KeyWriter documentKeys;

    OutputsEncoder(Destination destination, RowShape shape) {
        this.partId = destination.partId();
        this.shape = shape;
        documentKeys = new KeyWriter(
                destination.naming(), shape.keys(), destination.settings().get(Setting.BINARY_ENCODING));
    }

    @Override
    public boolean needsWholeRows() {
        return true;
    }

    @Override
    public void remove(byte[] place, CommandBuffer out) {
        Place.parse(place).remove(out.begin(partId));
    }

    @Override
    public void copyMarker(Position cut, CommandBuffer out) {}

    @Override
    public byte[] key(Row row) {
        return shape.keys().isEmpty() ? new byte[0] : documentKeys.of(row).toByteArray();
    }

    @Override
    public void places(Row row, Consumer<byte[]> each) {}
}
