package io.millrace.ui.running;

import java.util.List;
import org.springframework.web.servlet.support.ServletUriComponentsBuilder;

/** One page of a long list. */
public record Paging(int page, long total) {
    static final int SIZE = 50;

    /** Returns the nearest page that exists, since a list may shrink while it is shown. */
    static Paging of(int wanted, long total) {
        return new Paging((int) Math.max(1, Math.min(wanted, (total + SIZE - 1) / SIZE)), total);
    }

    int offset() {
        return (page - 1) * SIZE;
    }

    <T> List<T> cut(List<T> all) {
        return all.subList(offset(), Math.min(all.size(), offset() + SIZE));
    }

    public boolean isFirst() {
        return page == 1;
    }

    public boolean isLast() {
        return offset() + SIZE >= total;
    }

    public String range() {
        return NumberFormats.count(offset() + 1L) + "–" + NumberFormats.count(Math.min(total, offset() + SIZE)) + " of "
                + NumberFormats.count(total);
    }

    /**
     * Returns the current query, moved by so many pages, and without the ticked entities that a refresh sends along.
     */
    public String link(int step) {
        return "?"
                + ServletUriComponentsBuilder.fromCurrentRequest()
                        .replaceQueryParam("page", page + step)
                        .replaceQueryParam("entity")
                        .build()
                        .getQuery();
    }
}
