// A campaign's plan: all that decides its cases, as summary.json records it. Only a campaign with
// an equal plan may resume it, so this also allows for the plans of earlier releases.
#pragma once

#include "harness/campaign/campaign.h"
#include "harness/campaign/campaign_folder.h"
#include "support/notify.h"

namespace layoutfuzz {

// `without` names the checks that are left out.
Json plan_of(const std::vector<Subject>& subjects, const CampaignOptions& campaign,
             const std::vector<std::string>& without, const Json& environment);

// A release may add specs. A campaign over all operators then goes on with those that it had.
void keep_to_saved_operators(const Summary& saved, std::vector<Subject>& subjects,
                             const Notify& notify);

// As CampaignFolder::resume. It turns off in `draw` the checks that the saved plan is older than.
Summary resume_plan(const CampaignFolder& folder, Summary saved, Summary fresh, DrawSettings& draw,
                    const Notify& notify);

}  // namespace layoutfuzz
