package io.millrace.ui.account;

import io.millrace.security.Audit;
import io.millrace.security.Permission;
import io.millrace.security.RequiresPermission;
import java.util.List;
import org.springframework.stereotype.Controller;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.servlet.ModelAndView;

@Controller
class AuditPages {
    private static final int PAGE = 50;

    private final Audit audit;

    AuditPages(Audit audit) {
        this.audit = audit;
    }

    @RequiresPermission(Permission.ADMINISTER)
    @GetMapping("/ui/audit")
    ModelAndView showAuditTrail(@RequestParam(defaultValue = "") String q, @RequestParam(defaultValue = "0") int from) {
        int offset = Math.max(from, 0);
        List<Audit.Entry> entries = audit.search("", q, PAGE + 1, offset);
        return new ModelAndView("account/audit")
                .addObject("q", q)
                .addObject("entries", entries.stream().limit(PAGE).toList())
                .addObject("newer", offset > 0 ? Integer.valueOf(Math.max(offset - PAGE, 0)) : null)
                .addObject("older", entries.size() > PAGE ? Integer.valueOf(offset + PAGE) : null);
    }
}
