package io.millrace.source.mysql.binlog;

import static java.nio.ByteOrder.LITTLE_ENDIAN;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.zip.CRC32;
import org.junit.jupiter.api.Test;

class ChecksumTest {
    @Test
    void aFlippedBitInAnEventIsNeverTakenForData() throws IOException {
        byte[] event = new byte[31];
        ByteBuffer out = ByteBuffer.wrap(event).order(LITTLE_ENDIAN);
        out.put(4, (byte) BinlogEvent.XID).putInt(9, event.length).putLong(19, 7);
        CRC32 checksum = new CRC32();
        checksum.update(event, 0, 27);
        out.putInt(27, (int) checksum.getValue());
        assertThat(BinlogEvent.read(new ByteArrayInputStream(event), true, 100)
                        .body()
                        .getLong())
                .isEqualTo(7);

        event[19] ^= 1;

        assertThatThrownBy(() -> BinlogEvent.read(new ByteArrayInputStream(event), true, 100))
                .hasMessageContaining("checksum is wrong");
    }
}
