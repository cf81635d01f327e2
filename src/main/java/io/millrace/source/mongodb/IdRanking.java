package io.millrace.source.mongodb;

import io.millrace.source.Ranking;
import java.math.BigInteger;
import java.util.Optional;
import org.bson.BsonBinary;
import org.bson.BsonBinarySubType;
import org.bson.BsonValue;

/** Ranks an {@code _id} that is an integer, a UUID, an ObjectId or a date. MongoDB sorts by the type first. */
enum IdRanking implements Ranking {
    INSTANCE;

    private static final int UUID_BYTES = 16;

    /** This many bits hold a value of any of the types, with its sign. */
    private static final int VALUE_BITS = UUID_BYTES * Byte.SIZE + 1;

    @Override
    public Optional<BigInteger> rankOf(String text) {
        BsonValue id = DocumentIds.parse(text);
        return switch (id.getBsonType()) {
            case INT32, INT64 -> rank(0, BigInteger.valueOf(id.asNumber().longValue()));
            case BINARY ->
                isUuid(id.asBinary()) ? rank(1, new BigInteger(1, id.asBinary().getData())) : Optional.empty();
            case OBJECT_ID ->
                rank(2, new BigInteger(1, id.asObjectId().getValue().toByteArray()));
            case DATE_TIME -> rank(3, BigInteger.valueOf(id.asDateTime().getValue()));
            default -> Optional.empty();
        };
    }

    private static boolean isUuid(BsonBinary binary) {
        return binary.getType() == BsonBinarySubType.UUID_STANDARD.getValue() && binary.getData().length == UUID_BYTES;
    }

    private static Optional<BigInteger> rank(int type, BigInteger value) {
        return Optional.of(BigInteger.valueOf(type).shiftLeft(VALUE_BITS).add(value));
    }
}
